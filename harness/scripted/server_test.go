package scripted_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/scripted"
)

func listen(t testing.TB) *scripted.Server {
	server, err := scripted.Listen("127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Close)
	return server
}

// post returns the status, or the error met before the end of the answer.
func post(ctx context.Context, url, body string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

func first(t *testing.T, route *scripted.Route, holds func(scripted.Call) bool) scripted.Call {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	calls, ok := route.Wait(ctx, func(calls []scripted.Call) bool { return len(calls) > 0 && holds(calls[0]) })
	NewWithT(t).Expect(ok).To(BeTrue(), "calls: %v", calls)
	return calls[0]
}

func TestACallConcernsOnlyOthersIfItNamesThemAlone(t *testing.T) {
	server := listen(t)
	server.Route(scripted.Match{Path: "/alerts"}, nil)
	server.Route(scripted.Match{Event: "evt_b", Object: "cus_2"}, nil)
	own := server.Route(scripted.Match{Event: "evt_a", Object: "cus_1"}, nil)
	for body, want := range map[string]bool{"evt_b": true, "cus_2": true, "cus_1": false, "evt_b, evt_a": false, "a job died": false} {
		NewWithT(t).Expect(own.ConcernsOnlyOthers(scripted.Call{URI: "/alerts", Body: []byte(body)})).To(Equal(want), body)
	}
}

func TestRouting(t *testing.T) {
	g, server := NewWithT(t), listen(t)
	status := func(code int) scripted.Script { return scripted.Always(scripted.Status(code)) }
	server.Route(scripted.Match{Path: "/alerts"}, status(201))
	server.Route(scripted.Match{Path: "/alerts/deep"}, status(202))
	a := server.Route(scripted.Match{Event: "evt_a", Object: "cus_1"}, status(203))
	b := server.Route(scripted.Match{Event: "evt_bb", Object: "cus_2"}, status(503))
	for _, c := range []struct {
		path, body string
		want       int
	}{
		{"/alerts/x?q", "evt_a", 201},
		{"/alerts/deep", "", 202},
		{"/alertsx", "", 200},
		{"/?id=evt_a", "", 203},
		{"/", "cus_2", 503},
		{"/", "cus_2 evt_a", 203},
		{"/", "evt_a evt_a evt_bb", 503},
	} {
		g.Expect(post(t.Context(), server.URL()+c.path, c.body)).To(Equal(c.want), "%+v", c)
	}
	g.Expect(a.Calls()).To(HaveLen(3))
	g.Expect(b.Calls()).To(HaveLen(2))
	g.Expect(server.Fallback().Calls()).To(HaveLen(1))
	g.Expect(a.OpenConnections()).To(BeNumerically(">=", 1))
}

func TestScriptsCountCallsAndCanChange(t *testing.T) {
	g, server := NewWithT(t), listen(t)
	route := server.Route(scripted.Match{Path: "/"}, scripted.Sequence(scripted.Status(500), scripted.Status(204)))
	for _, want := range []int{500, 204, 204} {
		g.Expect(post(t.Context(), server.URL(), "hello")).To(Equal(want))
	}
	route.SetScript(scripted.Always(scripted.Status(410).ThenClose()))
	g.Expect(post(t.Context(), server.URL(), "")).To(Equal(410))
	exchange := route.Calls()[0].Exchange()
	g.Expect(exchange.Request.Body).To(Equal("hello"))
	g.Expect(exchange.Response.Line).To(Equal("500 Internal Server Error"))
}

func TestBrokenReplies(t *testing.T) {
	hungUp := func(c scripted.Call) bool { return !c.HungUp.IsZero() }
	for name, c := range map[string]struct {
		reply scripted.Reply
		err   error
		holds func(scripted.Call) bool
	}{
		"hang":  {scripted.Hang(), context.DeadlineExceeded, func(c scripted.Call) bool { return c.Abandoned }},
		"hold":  {scripted.Hold(scripted.NewGate()), context.DeadlineExceeded, func(c scripted.Call) bool { return c.Abandoned }},
		"delay": {scripted.OK().After(time.Hour), context.DeadlineExceeded, hungUp},
		"drip":  {scripted.Drip(200, time.Millisecond), context.DeadlineExceeded, hungUp},
		"reset": {scripted.Reset(), syscall.ECONNRESET, func(c scripted.Call) bool { return !c.Pending() }},
		"drop":  {scripted.Drop(), io.EOF, func(c scripted.Call) bool { return !c.Pending() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, server := NewWithT(t), listen(t)
			server.Fallback().SetScript(scripted.Always(c.reply))
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := post(ctx, server.URL(), "x")
			g.Expect(err).To(MatchError(c.err))
			g.Expect(first(t, server.Fallback(), c.holds).Succeeded()).To(BeFalse())
		})
	}
}

func TestAHeldCallGetsTheReplyOfItsRelease(t *testing.T) {
	g, server, gate := NewWithT(t), listen(t), scripted.NewGate()
	route := server.Route(scripted.Match{Event: "evt_1"}, scripted.Always(scripted.Hold(gate)))
	go func() {
		route.Wait(t.Context(), scripted.AtLeast(1))
		gate.Release(scripted.Status(202))
	}()
	g.Expect(post(t.Context(), server.URL(), "evt_1")).To(Equal(202))
	g.Expect(route.Calls()[0].Succeeded()).To(BeTrue())
}

func TestAnEndlessBodyIsBounded(t *testing.T) {
	g, server := NewWithT(t), listen(t)
	server.Fallback().SetScript(scripted.Always(scripted.Endless(200, 1<<20)))
	g.Expect(post(t.Context(), server.URL(), "")).To(Equal(200))
	first(t, server.Fallback(), func(c scripted.Call) bool { return c.Taken == 1<<20 })
}

func TestFraming(t *testing.T) {
	for rest, want := range map[string]scripted.Framing{
		"Content-Length: 2\r\n\r\nab":                            {Declared: 2},
		"Content-Length: 2\r\n\r\nab\r\n":                        {Declared: 2},
		"Content-Length: 2\r\n\r\nabcd":                          {Declared: 2, Surplus: true},
		"Content-Length: 9\r\n\r\nab":                            {Declared: 9, Short: true},
		"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n": {Declared: -1, Chunked: true},
	} {
		g, server := NewWithT(t), listen(t)
		conn, err := net.Dial("tcp", server.Addr())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(io.WriteString(conn, "POST / HTTP/1.1\r\nHost: h\r\n"+rest)).Error().NotTo(HaveOccurred())
		g.Expect(conn.Close()).To(Succeed())
		call := first(t, server.Fallback(), func(scripted.Call) bool { return true })
		g.Expect(call.Framing).To(Equal(want), rest)
		g.Expect(string(call.Body)).To(Equal("ab"))
	}
}

func TestAReservedPortRefusesAndLaterAccepts(t *testing.T) {
	g := NewWithT(t)
	server, err := scripted.Reserve("127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Close()
	_, err = post(t.Context(), server.URL(), "")
	g.Expect(err).To(MatchError(syscall.ECONNREFUSED))
	g.Expect(server.Accept()).To(Succeed())
	g.Expect(post(t.Context(), server.URL(), "")).To(Equal(200))
	g.Expect(server.Connections()).To(Equal(scripted.Connections{Open: 1, Peak: 1, Total: 1}))
}

func BenchmarkLargeBodyAmongManyTokens(b *testing.B) {
	g, server := NewWithT(b), listen(b)
	for i := range 5000 {
		server.Route(scripted.Match{Event: fmt.Sprintf("evt_%020d", i), Object: fmt.Sprintf("cus_%014d", i)}, nil)
	}
	body := string(bytes.Repeat([]byte(`{"event":"customer.created"},`), 36_000))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		g.Expect(post(b.Context(), server.URL(), body)).To(Equal(200))
	}
}
