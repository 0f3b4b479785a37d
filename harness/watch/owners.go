package watch

import "slices"

// tenure is what is known of a row through all of its versions.
type tenure struct {
	// owner is the latest, and moves how often the row has changed hands, as one does that holds the last event's id.
	// Once is no sign, since SQLite gives a deleted row's key to the next.
	owner *holder
	moves int
	// shared is set once several plays have been seen to reach it.
	shared bool
	// lives is cleared before each sorting, which sets it unless the row is gone.
	lives bool
}

// standing is a row's part in one sorting.
type standing struct {
	claims  []*holder
	settled bool
	// near are the linked rows that hold no id themselves.
	near []*row
}

// sort gives each row to the subject whose ids it holds, or else to the one whose rows are fewest links away.
// A row that is as near to two is shared, and leads nowhere.
func (m *mirror) sort(give func(*holder, *row)) {
	claimed := m.beginSorting()
	for len(claimed) > 0 {
		owned := slices.DeleteFunc(claimed, func(r *row) bool { return !r.settle() })
		claimed = nil
		for _, from := range owned {
			owner := from.claims[0]
			give(owner, from)
			for _, to := range from.near {
				if to.settled || len(to.claims) > 1 || slices.Contains(to.claims, owner) {
					continue
				}
				if to.claims = append(to.claims, owner); len(to.claims) == 1 {
					claimed = append(claimed, to)
				}
			}
		}
	}
	// The key of a row that is gone may come again as another's.
	for id, held := range m.tenures {
		if !held.lives {
			delete(m.tenures, id)
		}
		held.lives = false
	}
}

// beginSorting returns the rows that hold an id.
func (m *mirror) beginSorting() (claimed []*row) {
	for _, t := range m.tables {
		for _, r := range t.rows {
			if r.tenure == nil {
				r.tenure = m.tenureOf(rowID{r.Table, r.Key})
			}
			r.standing, r.tenure.lives = standing{claims: r.holders, near: r.near[:0]}, true
			if r.shedIfAbandoned(); len(r.holders) > 0 {
				claimed = append(claimed, r)
			}
		}
	}
	m.findNeighbours()
	return claimed
}

func (m *mirror) tenureOf(id rowID) *tenure {
	if m.tenures[id] == nil {
		m.tenures[id] = &tenure{}
	}
	return m.tenures[id]
}

// settle decides between the row's claims, and reports whether it has an owner.
func (r *row) settle() bool {
	held := r.tenure
	if held.owner != nil && held.owner != r.claims[0] {
		held.moves++
	}
	r.settled, held.owner = true, r.claims[0]
	held.shared = held.shared || len(r.claims) > 1 || held.moves > 2
	return !held.shared
}

// owned reports whether the latest sorting gave the row to a subject.
func (r *row) owned() bool { return r.settled && !r.tenure.shared }
