package redirect_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/redirect"
	"github.com/hookgauge/hookgauge/internal/tunnel"
)

// The name resolves nowhere, so a failed redirection reaches nobody.
const address = "https://api.hookgauge.invalid/v1/things"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == address {
		answer, err := http.Get(address)
		if err != nil {
			panic(err)
		}
		_, _ = io.Copy(os.Stdout, answer.Body)
		_ = answer.Body.Close()
		return
	}
	m.Run()
}

func pointed(t *testing.T, inherited map[string]string) map[string]string {
	t.Helper()
	downstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "saw ", r.Host, r.URL.Path) }))
	t.Cleanup(downstream.Close)
	gateway, err := redirect.Open(redirect.Options{
		Hosts: []string{"API.hookgauge.invalid"}, Downstream: downstream.Listener.Addr().String(), ListenOn: "127.0.0.1", ReachedAs: "127.0.0.1",
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(gateway.Close)
	env := map[string]string{}
	NewWithT(t).Expect(gateway.Point(env, func(name string) string { return inherited[name] }, filepath.Join(t.TempDir(), "a space"))).To(Succeed())
	return env
}

func TestEachRuntimeReachesTheDownstream(t *testing.T) {
	// Like the SDKs, the clients bring their own agent or authorities.
	for name, command := range map[string][]string{
		"go":             {os.Args[0]},
		"node fetch":     {"node", "-e", "fetch(process.argv[1]).then(r => r.text()).then(console.log)"},
		"node https":     {"node", "-e", "https.get(process.argv[1], {agent: new https.Agent({ca: tls.rootCertificates[0]})}, r => r.pipe(process.stdout))"},
		"python proxied": {"python3", "-c", "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())"},
		"python direct": {"python3", "-c", `import sys, ssl, os, http.client as h
own = ssl.create_default_context(cadata=ssl.PEM_cert_to_DER_cert(os.environ["OTHER"]))
c = h.HTTPSConnection(sys.argv[1].split("/")[2], context=own); c.request("GET", "/v1/things"); print(c.getresponse().read())`},
		"ruby": {"ruby", "-e", `require "net/http"; u = URI(ARGV[0]); h = Net::HTTP.new(u.host, 443, nil); h.use_ssl = true
h.cert_store = OpenSSL::X509::Store.new; puts h.get(u.path).body`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			other, err := os.ReadFile(pointed(t, nil)["NODE_EXTRA_CA_CERTS"])
			g.Expect(err).NotTo(HaveOccurred())
			client := exec.CommandContext(t.Context(), testkit.Program(t, command[0]), append(command[1:], address)...)
			client.Env = append(os.Environ(), "OTHER="+string(other))
			for name, value := range pointed(t, map[string]string{"NO_PROXY": "db,.invalid"}) {
				client.Env = append(client.Env, name+"="+value)
			}
			out, err := client.CombinedOutput()
			g.Expect(string(out)).To(ContainSubstring("saw api.hookgauge.invalid/v1/things"))
			g.Expect(err).NotTo(HaveOccurred())
		})
	}
}

func TestOtherHostsPassThroughForTheTargetAlone(t *testing.T) {
	g := NewWithT(t)
	other := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer other.Close()
	proxy, err := url.Parse(pointed(t, nil)["HTTPS_PROXY"])
	g.Expect(err).NotTo(HaveOccurred())
	get := func() (int, error) {
		transport := other.Client().Transport.(*http.Transport).Clone()
		transport.Proxy, transport.DisableKeepAlives = http.ProxyURL(proxy), true
		answer, err := (&http.Client{Transport: transport}).Get(other.URL)
		if err != nil {
			return 0, err
		}
		return answer.StatusCode, answer.Body.Close()
	}
	g.Expect(get()).To(Equal(http.StatusTeapot))
	proxy.User = nil
	g.Expect(get()).Error().To(MatchError(ContainSubstring("Proxy Authentication Required")))
}

func TestALiveKeyIsRefusedUnlessReplaced(t *testing.T) {
	const live = "sk_" + "live_abc123"
	g := NewWithT(t)
	dir := filepath.Dir(testkit.File(t, ".env.local", "# OLD="+live+"\r\nexport STRIPE_KEY=\""+live+"\"\r\n"))
	replaced := map[string]string{"STRIPE_KEY": "sk_test_1"}
	refusal := func(where string) OmegaMatcher {
		return MatchError(And(ContainSubstring(where), Not(ContainSubstring(live))))
	}
	g.Expect(redirect.RefuseLiveKeys("", nil, nil, dir)).To(refusal("STRIPE_KEY in " + dir))
	g.Expect(redirect.RefuseLiveKeys("", replaced, []string{"KEY=" + live}, dir)).To(refusal("KEY in the environment"))
	g.Expect(redirect.RefuseLiveKeys("", map[string]string{"KEY": live}, nil, dir)).To(refusal("start.env.KEY"))
	g.Expect(redirect.RefuseLiveKeys("KEY="+live+" npm start", replaced, nil, dir)).To(refusal("the start command"))
	g.Expect(redirect.RefuseLiveKeys("", replaced, []string{"STRIPE_KEY=" + live, "PUBLIC=pk_live_1"}, dir)).To(Succeed())
}

func TestOtherHostsAreReachedThroughTheTargetsOwnProxy(t *testing.T) {
	// Each proxy grants a tunnel, and the far end's greeting follows in the same write.
	for scheme, serve := range map[string]func(net.Conn){
		"http": func(conn net.Conn) {
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nhello")
		},
		"socks5": func(conn net.Conn) {
			for _, answer := range []string{"\x05\x00", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00hello"} {
				_, _ = conn.Read(make([]byte, 512))
				fmt.Fprint(conn, answer)
			}
		},
	} {
		t.Run(scheme, func(t *testing.T) {
			g := NewWithT(t)
			own, err := net.Listen("tcp", "127.0.0.1:0")
			g.Expect(err).NotTo(HaveOccurred())
			defer own.Close()
			go func() {
				if conn, err := own.Accept(); err == nil {
					serve(conn)
					_ = conn.Close()
				}
			}()
			gateway, err := url.Parse(pointed(t, map[string]string{"HTTPS_PROXY": scheme + "://" + own.Addr().String()})["HTTPS_PROXY"])
			g.Expect(err).NotTo(HaveOccurred())
			conn, err := tunnel.Dial(t.Context(), gateway, "other.hookgauge.invalid:443", nil)
			g.Expect(err).NotTo(HaveOccurred())
			defer conn.Close()
			g.Expect(io.ReadAll(conn)).To(BeEquivalentTo("hello"))
		})
	}
}
