package scripted

import (
	"strings"
	"sync"

	"github.com/hookgauge/hookgauge/harness/tokens"
)

// index finds the routes of a call. It has its own lock, so that scanning a large body delays no other call.
type index struct {
	mu              sync.RWMutex
	paths           map[string]*Route
	events, objects tokens.Index[*Route]
}

func (x *index) add(match Match, route *Route) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if match.Path != "" {
		if x.paths == nil {
			x.paths = map[string]*Route{}
		}
		x.paths[strings.TrimSuffix(match.Path, "/")] = route
	}
	x.events.Add(match.Event, route)
	for _, token := range append([]string{match.Object}, match.Others...) {
		x.objects.Add(token, route)
	}
}

func (x *index) find(call Call) []*Route {
	x.mu.RLock()
	defer x.mu.RUnlock()
	path := call.Path()
	for end := len(path); end >= 0; end = strings.LastIndexByte(path[:end], '/') {
		if route := x.paths[path[:end]]; route != nil {
			return []*Route{route}
		}
	}
	return x.byToken(call)
}

// byToken is called under the lock.
func (x *index) byToken(call Call) []*Route {
	head := call.head()
	if routes := x.events.Find(head, call.Body); len(routes) > 0 {
		return routes
	}
	return x.objects.Find(head, call.Body)
}
