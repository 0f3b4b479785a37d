package service_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reference/service"
)

// boundTo claims to listen on an address, and listens nowhere.
type boundTo struct {
	net.Listener
	ip net.IP
}

func (b boundTo) Addr() net.Addr { return &net.TCPAddr{IP: b.ip} }

func TestProtect(t *testing.T) {
	g := NewWithT(t)
	ok := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	g.Expect(service.Protect(boundTo{ip: net.IPv4zero}, " \n", ok)).Error().To(MatchError(ContainSubstring("needs a token")))

	for _, c := range []struct {
		token, url, header, value string
		want                      int
	}{
		{"", "http://127.0.0.1:1/x", "", "", 200},
		{"", "http://[::1]:1/x", "", "", 200},
		{"", "http://localhost/x", "", "", 200},
		{"", "http://rebound.example/x", "", "", 403},
		{"", "http://127.0.0.1:1/x", "Origin", "https://page.example", 403},
		{"secret\n", "http://ops.example/x", "Authorization", "bearer secret", 200},
		{"secret", "http://127.0.0.1/x", "Authorization", "Bearer secre", 401},
		{"secret", "http://127.0.0.1/x", "", "", 401},
		{"secret", "http://ops.example/healthz", "", "", 200},
	} {
		site, err := service.Protect(boundTo{ip: net.IPv6loopback}, c.token, ok)
		g.Expect(err).NotTo(HaveOccurred())
		request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, c.url, nil), httptest.NewRecorder()
		request.Header.Set(c.header, c.value)
		site.Handler.ServeHTTP(answer, request)
		g.Expect(answer.Code).To(Equal(c.want), "%+v", c)
	}
}

func TestListenReplacesOnlyADeadSocket(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir()) // a socket's path must be short
	first, err := service.Listen(t.Context(), "./admin")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(service.Listen(t.Context(), "./admin")).Error().To(MatchError(ContainSubstring("in use")))
	first.(*net.UnixListener).SetUnlinkOnClose(false)
	g.Expect(first.Close()).To(Succeed())
	second, err := service.Listen(t.Context(), "./admin")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(second.Close()).To(Succeed())

	g.Expect(os.WriteFile("notes", nil, 0o600)).To(Succeed())
	g.Expect(service.Listen(t.Context(), "./notes")).Error().To(HaveOccurred())
	g.Expect(filepath.Abs("notes")).To(BeARegularFile())
}

func TestTheStatusDecidesWhateverTheBodyDoes(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		for r.URL.Path == "/endless" && r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 4096))
		}
		<-r.Context().Done()
	}))
	defer server.Close() // which waits for the poster to hang up
	for _, path := range []string{"/stalled", "/endless"} {
		g.Expect(service.NewPoster(1).Post(context.Background(), server.URL+path, http.Header{}, nil)).To(Equal(200))
	}
}

func ExampleWithPayload() {
	for _, body := range []string{"{\n  \"a\": 1\n}", "a=1", "\xff"} {
		fmt.Printf("%s\n", service.WithPayload([]byte(`{"id":"e"}`), []byte(body)))
	}
	// Output:
	// {"id":"e","payload":{"a":1}}
	// {"id":"e","payload_text":"a=1"}
	// {"id":"e","payload_base64":"/w=="}
}
