package scripted

import (
	"slices"
	"strings"
	"sync"
)

// index finds the routes of a call. It has its own lock, so that scanning a large body delays no other call.
type index struct {
	mu              sync.RWMutex
	paths           map[string]*Route
	events, objects tokens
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
	x.events.add(match.Event, route)
	x.objects.add(match.Object, route)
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
	head := call.head()
	if routes := x.events.find(head, call.Body); len(routes) > 0 {
		return routes
	}
	return x.objects.find(head, call.Body)
}

// tokens finds any of many strings in one pass, at a cost that does not grow with their number:
// wherever two bytes could start a token, it looks up one candidate for each length in use.
type tokens struct {
	starts  [1 << 16]bool
	lengths []int
	routes  map[string][]*Route
}

func pair(first, second byte) uint16 { return uint16(first)<<8 | uint16(second) }

func (t *tokens) add(token string, route *Route) {
	if len(token) < 2 {
		return
	}
	if t.routes == nil {
		t.routes = map[string][]*Route{}
	}
	t.routes[token] = append(t.routes[token], route)
	t.starts[pair(token[0], token[1])] = true
	if !slices.Contains(t.lengths, len(token)) {
		t.lengths = append(t.lengths, len(token))
	}
}

func (t *tokens) find(texts ...[]byte) []*Route {
	var found []*Route
	seen := map[*Route]bool{}
	for _, text := range texts {
		for i := 0; i+1 < len(text); i++ {
			if !t.starts[pair(text[i], text[i+1])] {
				continue
			}
			for _, length := range t.lengths {
				if i+length > len(text) {
					continue
				}
				for _, route := range t.routes[string(text[i:i+length])] {
					if !seen[route] {
						seen[route] = true
						found = append(found, route)
					}
				}
			}
		}
	}
	return found
}
