package watch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/hookgauge/hookgauge/harness/outcome"
)

// link is a column that holds the key of another table's row.
type link struct {
	column string
	// table is the other table's id, and to its column; empty means its key.
	table, to string
}

// linkByNames adds the links that no foreign key declares, as from order_id or orderId to orders, Order or
// shop_order, and notes which columns hold keys.
func linkByNames(tables map[string]*table) {
	singular := map[string]string{}
	for id, t := range tables {
		singular[id] = inflection.Singular(outcome.Snake(t.name))
	}
	for id, t := range tables {
		t.opaque = slices.Clone(t.key)
		for _, column := range t.columns {
			declared := slices.ContainsFunc(t.links, func(l link) bool { return l.column == column })
			name := outcome.Snake(column)
			cut := strings.LastIndex(name, "_")
			named := cut > 0 && slices.Contains([]string{"id", "uuid", "fk", "pk"}, name[cut+1:])
			if named && !declared {
				// WordPress puts the table's own name first, as in comment_post_ID.
				_, afterOwn, _ := strings.Cut(name[:cut], singular[id][strings.LastIndex(singular[id], "_")+1:]+"_")
				if other := cmp.Or(namedFor(name[:cut], singular), namedFor(afterOwn, singular)); other != "" && len(tables[other].key) == 1 && (other != id || !slices.Contains(t.key, column)) {
					t.links, declared = append(t.links, link{column: column, table: other}), true
				}
			}
			if declared || name == "id" {
				t.opaque = append(t.opaque, column)
			}
		}
	}
}

// namedFor finds the one table that is named for the thing, or else the one whose name ends so.
func namedFor(thing string, singular map[string]string) string {
	thing = inflection.Singular(thing)
	var exact, prefixed []string
	for id, name := range singular {
		if name == thing {
			exact = append(exact, id)
		} else if strings.HasSuffix(name, "_"+thing) || strings.HasSuffix(name, "_"+strings.ReplaceAll(thing, "_", "")) {
			prefixed = append(prefixed, id)
		}
	}
	for _, found := range [][]string{exact, prefixed} {
		if len(found) > 0 {
			return slices.MinFunc(found, func(a, b string) int {
				return cmp.Or(len(singular[a])-len(singular[b]), strings.Compare(a, b))
			})
		}
	}
	return ""
}

// findNeighbours gives each row the linked rows that hold no id themselves.
func (m *mirror) findNeighbours() {
	for _, t := range m.tables {
		for _, l := range t.links {
			other := m.tables[l.table]
			if other == nil || len(t.rows) == 0 || l.to == "" && len(other.key) != 1 || t.allHoldIDs() && other.allHoldIDs() {
				continue
			}
			if l.to == "" {
				l.to = other.key[0]
			}
			parents := make(map[string]*row, len(other.rows))
			for _, parent := range other.rows {
				parents[parent.Cells[l.to]] = parent
			}
			delete(parents, "")
			for _, child := range t.rows {
				parent := parents[child.Cells[l.column]]
				if parent != nil && len(parent.holders) == 0 {
					child.near = append(child.near, parent)
				}
				if parent != nil && len(child.holders) == 0 {
					parent.near = append(parent.near, child)
				}
			}
		}
	}
}

func (t *table) allHoldIDs() bool {
	for _, r := range t.rows {
		if len(r.holders) == 0 {
			return false
		}
	}
	return true
}
