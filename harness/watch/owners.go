package watch

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/outcome"
)

// tenure is a row's latest owner, and how often it has changed hands, as one does that holds the last event's id.
// Once is no sign, since SQLite gives a deleted row's key to the next.
type tenure struct {
	owner *Subject
	moves int
}

// sort gives each row to the subject whose ids it holds, or else to the one whose rows are fewest links away.
// A row that is as near to two is shared, and leads nowhere.
func (m *mirror) sort(shared map[rowID]bool, into map[*Subject][]outcome.Row) {
	owners, before := map[*row]*Subject{}, m.tenures
	m.tenures = map[rowID]tenure{}
	settle := func(claims map[*row][]*Subject) (settled []*row) {
		for r, subjects := range claims {
			id := rowID{r.Table, r.Key}
			held := before[id]
			if held.owner != nil && held.owner != subjects[0] {
				held.moves++
			}
			if m.tenures[id] = (tenure{subjects[0], held.moves}); len(subjects) > 1 || shared[id] || held.moves > 2 {
				shared[id], owners[r] = true, nil
				continue
			}
			owners[r], settled = subjects[0], append(settled, r)
			into[subjects[0]] = append(into[subjects[0]], r.Row)
		}
		return settled
	}
	claims := map[*row][]*Subject{}
	for _, t := range m.tables {
		for _, r := range t.rows {
			if len(r.holders) > 0 {
				claims[r] = r.holders
			}
		}
	}
	neighbours := m.neighbours()
	for len(claims) > 0 {
		frontier := settle(claims)
		claims = map[*row][]*Subject{}
		for _, from := range frontier {
			for _, to := range neighbours[from] {
				if _, known := owners[to]; !known && len(claims[to]) < 2 && !slices.Contains(claims[to], owners[from]) {
					claims[to] = append(claims[to], owners[from])
				}
			}
		}
	}
	for id := range before {
		if _, lives := m.tenures[id]; !lives && shared[id] && m.lacks(id) {
			delete(shared, id)
		}
	}
}

// lacks reports whether the row is gone, so that its key may come again as another's.
func (m *mirror) lacks(id rowID) bool {
	for _, t := range m.tables {
		for _, r := range t.rows {
			if t.name != id.table {
				break
			}
			if r.Key == id.key {
				return false
			}
		}
	}
	return true
}
