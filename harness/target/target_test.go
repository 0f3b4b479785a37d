package target_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/target"
)

func startable(t *testing.T) string {
	t.Helper()
	return testkit.Build(t, "harness/target/testdata/startable")
}

func asCommand(script string) *config.Start {
	return &config.Start{Command: script, Container: config.Container{
		Env: map[string]config.Template{"SECRET": "${HOOKGAUGE_SECRET}", "HOST": "127.0.0.1"},
	}}
}

func start(t *testing.T, settings *config.Start, values control.Values) *target.Target {
	t.Helper()
	g := NewWithT(t)
	started, err := target.Start(t.Context(), settings, values)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(started.Close()).To(Succeed()) })
	return started
}

func get(port int, path string) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

// liveThroughEverything takes a target with two replicas through a kill, a polite stop and a refusal.
func liveThroughEverything(t *testing.T, started *target.Target) {
	t.Helper()
	g := NewWithT(t)
	ports := started.Ports()
	g.Expect(ports).To(HaveLen(2))
	g.Expect(started.Values().Port).To(Equal(ports[0]))
	g.Expect(get(ports[1], "/env/SECRET")).To(Equal("s3cret $x"))
	g.Expect(started.Alive()).To(BeTrue())

	g.Expect(started.Kill()).To(Succeed())
	g.Expect(started.Alive()).To(BeFalse())
	g.Expect(get(ports[1], "/")).Error().To(HaveOccurred())
	g.Expect(started.Logs()).NotTo(ContainSubstring("drained"))

	g.Expect(started.Restart(t.Context())).To(Succeed())
	g.Expect(get(ports[1], "/")).To(ContainSubstring("not found"))
	g.Expect(os.ReadFile(filepath.Join(started.Values().DataDir, "lives"))).To(BeEquivalentTo("++++"))

	g.Expect(started.Stop()).To(Succeed())
	g.Expect(started.Wait(t.Context())).To(Succeed())
	g.Eventually(started.Logs).Should(MatchRegexp(`replica 2: .*drained`))

	err := started.RestartWith(t.Context(), func(v *control.Values) { v.Secret = "" })
	refusal, ok := errors.AsType[*target.NotReadyError](err)
	g.Expect(ok).To(BeTrue(), "%v", err)
	g.Expect(refusal.Exited).To(BeTrue())
	g.Expect(refusal.Error()).To(And(ContainSubstring("exit status 1"), ContainSubstring("without a secret")))
}

func TestCommandReplicas(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	// The shell stays as the parent, so only a signal to the whole group reaches the server.
	settings := asCommand(startable(t) + "; exit $?")
	settings.Replicas = 2
	started := start(t, settings, control.Values{Secret: "s3cret $x"})

	liveThroughEverything(t, started)

	g.Expect(started.Restart(t.Context())).To(Succeed())
	g.Expect(started.Close()).To(Succeed())
	g.Expect(get(started.Ports()[0], "/")).Error().To(HaveOccurred())
	g.Expect(started.Values().DataDir).NotTo(BeADirectory())
	g.Expect(started.Restart(t.Context())).To(MatchError(ContainSubstring("closed")))
}

func TestServerInTheBackgroundOfItsShell(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	started := start(t, asCommand(startable(t)+" >/dev/null 2>&1 &"), control.Values{Secret: "s"})

	g.Expect(started.Alive()).To(BeTrue())
	g.Expect(started.Kill()).To(Succeed())
	g.Expect(get(started.Values().Port, "/")).Error().To(HaveOccurred())
}

func TestFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		limit  time.Duration
		want   string
	}{
		"early exit":           {"echo no config; exit 3", 0, `(?s)ended \(exit status 3\).*no config`},
		"exit beside a helper": {"sleep 60 & exit 3", 0, `exit status 3`},
		"unknown program":      {"./no-such-server", 0, `(?s)exit status 127.*no-such-server`},
		"silence":              {"sleep 60", 200 * time.Millisecond, `no HTTP answer on HOOKGAUGE_PORT .* within 200ms: pass the port on`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := asCommand(c.script)
			settings.ReadyWithin = config.Duration(c.limit)
			_, err := target.Start(t.Context(), settings, control.Values{})
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp(c.want)))
		})
	}
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	beat := filepath.Join(t.TempDir(), "beat")
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, err := target.Start(ctx, asCommand("(while :; do touch "+beat+"; sleep 0.01; done) & wait"), control.Values{})
		failed <- err
	}()
	g.Eventually(beat, "10s").Should(BeAnExistingFile())

	cancel()

	g.Expect(<-failed).To(MatchError(context.Canceled))
	g.Expect(os.Remove(beat)).To(Succeed())
	g.Consistently(beat).ShouldNot(BeAnExistingFile())
}

func TestRouteForACommandStaysWhereItWasPut(t *testing.T) {
	t.Parallel()
	for listen, want := range map[string]target.Route{
		"":               {Listen: "127.0.0.1:0", Host: "127.0.0.1"},
		"localhost:9000": {Listen: "localhost:9000", Host: "localhost"},
		"0.0.0.0:9000":   {Listen: "0.0.0.0:9000", Host: "127.0.0.1"},
	} {
		NewWithT(t).Expect(target.RouteFrom(t.Context(), asCommand("true"), listen)).To(Equal(want))
	}
}
