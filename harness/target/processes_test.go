package target_test

import (
	"fmt"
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

func asProcesses(commands map[string]string) *config.Start {
	settings := asCommand("")
	settings.Processes = config.Processes{}
	for name, command := range commands {
		settings.Processes[name] = config.Process{Command: `cd "$HOOKGAUGE_DATA_DIR"; ` + command}
	}
	return settings
}

func TestEachProcessIsKilledAloneOrWithTheOthers(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	started := start(t, asProcesses(map[string]string{
		"release": "printf + >> released",
		"web":     "test -f released && " + startable(t),
		"worker":  "printf + >> worked; echo working; exec sleep 600",
	}), control.Values{Secret: "s"})
	port := started.Values().Port
	file := func(name string) func() ([]byte, error) {
		return func() ([]byte, error) { return os.ReadFile(filepath.Join(started.Values().DataDir, name)) }
	}
	g.Expect(started.Processes()).To(Equal([]string{"web", "worker"}))
	g.Expect(get(port, "/env/PORT")).To(Equal(fmt.Sprint(port)))
	g.Eventually(started.Logs, "30s").Should(And(ContainSubstring("worker: working"), MatchRegexp("web: .*starting")))

	g.Expect(started.KillProcess("worker")).To(Succeed())
	g.Expect(started.Alive()).To(BeFalse())
	g.Expect(get(port, "/")).To(ContainSubstring("not found"))
	g.Expect(started.Revive(t.Context())).To(Succeed())
	g.Eventually(file("worked"), "30s").Should(BeEquivalentTo("++"))
	g.Expect(file("lives")()).To(BeEquivalentTo("+"))

	g.Expect(started.Restart(t.Context())).To(Succeed())
	g.Eventually(file("worked"), "30s").Should(BeEquivalentTo("+++"))
	g.Expect(file("lives")()).To(BeEquivalentTo("++"))
	g.Expect(file("released")()).To(BeEquivalentTo("+"))
}

func TestAProcessThatFailsIsNamed(t *testing.T) {
	t.Parallel()
	for want, commands := range map[string]map[string]string{
		`(?s)release process failed \(exit status 4\).*release: no table`: {"release": "echo no table; exit 4", "web": "sleep 600"},
		`(?s)process web ended \(exit status 5\).*web: no port`:           {"web": "echo no port; exit 5", "worker": "sleep 600"},
		`process jobs ended \(exit status 6\)`:                            {"api": "sleep 600", "jobs": "exit 6"},
	} {
		_, err := target.Start(t.Context(), asProcesses(commands), control.Values{})
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(want)))
	}
}

func TestAKillReachesDescendantsInOtherGroups(t *testing.T) {
	t.Parallel()
	setsid, server := testkit.Program(t, "setsid"), startable(t)
	for name, script := range map[string]string{
		"a child with a session of its own": setsid + " " + server + "; exit $?",
		"an orphan":                         "(" + setsid + " " + server + " &); sleep 600",
		"a child with a new environment":    setsid + ` env -i SECRET=s HOST=$HOST HOOKGAUGE_PORT=$HOOKGAUGE_PORT HOOKGAUGE_DATA_DIR=$HOOKGAUGE_DATA_DIR ` + server + "; exit $?",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			started := start(t, asCommand(script), control.Values{Secret: "s"})
			g.Expect(started.Restart(t.Context())).To(Succeed())
			g.Expect(started.Stop()).To(Succeed())
			g.Eventually(started.Logs, "30s").Should(ContainSubstring("drained"))
			g.Expect(started.Restart(t.Context())).To(Succeed())
			g.Expect(started.Close()).To(Succeed())
			g.Expect(get(started.Values().Port, "/")).Error().To(HaveOccurred())
		})
	}
}

func TestReadyWaitsForA2xx(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	settings := asCommand(`(sleep 0.3; touch "$HOOKGAUGE_DATA_DIR/ready") & ` + startable(t))
	settings.Ready = "/ready"
	started := start(t, settings, control.Values{Secret: "s"})
	g.Expect(filepath.Join(started.Values().DataDir, "ready")).To(BeAnExistingFile())
	g.Expect(started.StillBooting(t.Context(), http.StatusServiceUnavailable)).To(BeFalse())

	never := asCommand(startable(t))
	never.Ready, never.ReadyWithin = "/missing", config.Duration(5*time.Second)
	_, err := target.Start(t.Context(), never, control.Values{Secret: "s"})
	g.Expect(err).To(MatchError(ContainSubstring("still answered 404 on /missing")))
}

func TestATargetThatNeverAnswersItsRootIsAskedOnItsOwnPath(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	settings := asCommand("SILENT_ROOT=1 " + startable(t))
	settings.URL, settings.ReadyWithin = "http://127.0.0.1:${HOOKGAUGE_PORT}/webhooks", config.Duration(time.Minute)
	started := start(t, settings, control.Values{Secret: "s"})

	g.Expect(started.StillBooting(t.Context(), http.StatusNotFound)).To(BeTrue())
	g.Expect(started.StillBooting(t.Context(), http.StatusUnauthorized)).To(BeFalse())
	started.Booted(t.Context())
	g.Expect(started.StillBooting(t.Context(), http.StatusNotFound)).To(BeFalse())
}

func TestAFailedStartShowsItsErrorAndTheToolToBlame(t *testing.T) {
	t.Parallel()
	_, err := target.Start(t.Context(), asCommand(`echo '> turbo run dev'; echo 'Packages in scope: web'; printf '\033[31mError: no secret\033[0m\n'
		seq -f '    at frame %g' 100; echo farewell; exit 1`), control.Values{})
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`(?s)--env-mode=loose.*\nError: no secret\n.*more lines\n.*farewell$`)))
}
