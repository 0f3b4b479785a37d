package scripted

import (
	"bytes"
	"context"
	"slices"
)

// A target that calls in a tight loop must not exhaust the harness's memory.
const (
	maxCallsPerRoute = 10_000
	maxBodyBytes     = 256 << 20 // over all calls; after that only the start of a body is kept
	bodyStart        = 4 << 10
)

// Match says which calls belong to a route. A match by Path beats one by Event, which beats one
// by Object. Among matches by token, every route gets the call, as a batch needs.
type Match struct {
	// Path matches itself and everything below it. The longest one wins.
	Path string
	// Event and Object are tokens of two bytes or more, looked for in the URL, headers and body.
	Event, Object string
	// Others are further tokens that count as Object does.
	Others []string
}

// Script chooses the reply to a route's nth call, counted from 1. Calls run it concurrently.
// A nil Script answers [OK].
type Script func(call Call, nth int) Reply

// Always gives every call the same reply.
func Always(reply Reply) Script { return Sequence(reply) }

// Sequence gives the replies in turn, and the last one from then on.
func Sequence(replies ...Reply) Script {
	return func(_ Call, nth int) Reply { return replies[min(nth, len(replies))-1] }
}

// Route records the calls that match it and answers them from its script.
type Route struct {
	server  *Server
	script  Script
	count   int
	calls   []*Call
	changed signal
}

// Route adds a route. When several routes share a call, each script runs, and the first reply
// that is not a prompt success is the one given.
func (s *Server) Route(match Match, script Script) *Route {
	route := &Route{server: s, script: script}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.add(match, route)
	return route
}

// ConcernsOnlyOthers reports whether a call, whatever its path, holds the tokens of other routes and not this one's.
func (r *Route) ConcernsOnlyOthers(call Call) bool {
	index := &r.server.index
	index.mu.RLock()
	defer index.mu.RUnlock()
	named := index.byToken(call)
	return len(named) > 0 && !slices.Contains(named, r)
}

// Fallback is the route of the calls that match no other.
func (s *Server) Fallback() *Route { return s.fallback }

// SetScript changes how later calls are answered. The count that gives nth goes on.
func (r *Route) SetScript(script Script) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.script = script
}

// Calls returns the route's calls as they stand, in order of arrival.
func (r *Route) Calls() []Call {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.snapshot()
}

// Wait waits until done holds for the route's calls, or ctx ends. It asks again whenever a call
// arrives, is answered or is hung up on, and returns the last calls and whether done held.
func (r *Route) Wait(ctx context.Context, done func([]Call) bool) ([]Call, bool) {
	return await(ctx, r.server, &r.changed, r.snapshot, done)
}

// AtLeast is the condition for [Route.Wait] that n calls have arrived.
func AtLeast(n int) func([]Call) bool {
	return func(calls []Call) bool { return len(calls) >= n }
}

// FirstIsOver is the condition for [Route.Wait] that the first call, if there is one, is no longer pending.
func FirstIsOver(calls []Call) bool { return len(calls) == 0 || !calls[0].Pending() }

// OpenConnections counts the connections that carried a call of this route and are still open.
func (r *Route) OpenConnections() int {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	open := map[int]bool{}
	for _, call := range r.calls {
		if r.server.open[call.Connection] != nil {
			open[call.Connection] = true
		}
	}
	return len(open)
}

// Disconnect closes the connection of a call that still hangs or streams, which frees a caller with no timeout.
func (r *Route) Disconnect(call Call) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if conn := r.server.open[call.Connection]; conn != nil {
		_ = conn.Close()
	}
}

func (r *Route) snapshot() []Call {
	calls := make([]Call, len(r.calls))
	for i, call := range r.calls {
		calls[i] = *call
	}
	return calls
}

// record is a call in progress, with the routes that hold it.
type record struct {
	server *Server
	call   *Call
	routes []*Route
	aside  bool
}

// dispatch records a call on its routes and asks their scripts for the reply.
func (s *Server) dispatch(call Call) (record, Reply) {
	aside, asideReply := s.setAside(call)
	routes := []*Route{aside}
	if aside == nil {
		routes = s.index.find(call)
	}
	if len(routes) == 0 {
		routes = []*Route{s.fallback}
	}
	stored := call
	scripts, counts := make([]Script, len(routes)), make([]int, len(routes))

	s.mu.Lock()
	if s.bodyBytes += len(call.Body); s.bodyBytes > maxBodyBytes && len(call.Body) > bodyStart {
		stored.Body = bytes.Clone(call.Body[:bodyStart])
	}
	for i, route := range routes {
		route.count++
		scripts[i], counts[i] = route.script, route.count
		if len(route.calls) < maxCallsPerRoute {
			route.calls = append(route.calls, &stored)
		}
	}
	s.mu.Unlock()

	replies := make([]Reply, len(routes))
	for i, script := range scripts {
		replies[i] = OK()
		if script != nil {
			replies[i] = script(call, counts[i])
		}
	}
	reply := replies[max(0, slices.IndexFunc(replies, Reply.disrupts))]
	if aside != nil {
		reply = asideReply
	}
	rec := record{server: s, call: &stored, routes: routes, aside: aside != nil}
	rec.update(func(c *Call) { c.Reply = reply })
	return rec, reply
}

func (r record) update(change func(*Call)) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	change(r.call)
	for _, route := range r.routes {
		route.changed.notify()
	}
}
