package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Totals are the amounts and counts in rows that belong to no one play, such as a product's stock.
type Totals map[total]float64

type total struct{ table, key, column string }

// Totals finds them in the rows.
func (b Books) Totals(rows []Row) Totals {
	totals := Totals{}
	for _, row := range rows {
		if b.ignoresTable(row.Table) || namesALog(row.Table) || namesEvents(row.Table) || namesAQueue(row.Table) {
			continue
		}
		for name, value := range row.Cells {
			number, err := strconv.ParseFloat(value, 64)
			if err == nil && (namesAnAmount(name) || namesACount(name)) && !namesUpkeep(name) && !namesASerial(name) && !b.ignoresColumn(row.Table, name) {
				totals[total{row.Table, row.Key, name}] = number
			}
		}
	}
	return totals
}

// Moved describes the totals that have another value later, each by its column and the difference.
func (t Totals) Moved(later Totals) []string {
	moved := map[string]bool{}
	for at, value := range later {
		if before, known := t[at]; known && before != value {
			moved[fmt.Sprintf("%s.%s %+.10g", at.table, at.column, value-before)] = true
		}
	}
	return slices.Sorted(maps.Keys(moved))
}
