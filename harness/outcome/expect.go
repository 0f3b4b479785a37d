package outcome

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hookgauge/hookgauge/reports"
)

// Measure is what a key of `expect` stands for.
type Measure struct {
	Kind Kind
	// Table is as the watch names it. With no Column, its rows are counted.
	Table, Column string
	Sum           bool
}

// Table is a watched table.
type Table struct {
	Name    string
	Columns []string
}

// ParseMeasure reads a key of `expect`. On failure it returns the keys that come closest to being meant.
func ParseMeasure(key string, tables []Table) (_ Measure, known []string, ok bool) {
	for _, kind := range []Kind{Mail, Call, Effect, State} {
		if known = append(known, kind.String()); key == kind.String() {
			return Measure{Kind: kind, Table: key}, nil, true
		}
	}
	inner, sum := strings.CutPrefix(strings.ToLower(strings.Join(strings.Fields(key), "")), "sum(")
	inner = strings.ReplaceAll(strings.TrimSuffix(inner, ")"), `"`, "")
	dot := strings.LastIndex(inner, ".")
	for _, table := range tables {
		if known = append(known, table.Name); !sum && Names(inner, table.Name) {
			return Measure{Table: table.Name}, nil, true
		}
	}
	for _, table := range tables {
		for _, column := range table.Columns {
			if dot < 0 || !Names(inner[:dot], table.Name) {
				break
			}
			if known = append(known, table.Name+"."+column); strings.EqualFold(column, inner[dot+1:]) {
				return Measure{Table: table.Name, Column: column, Sum: sum}, nil, true
			}
		}
	}
	return Measure{}, known, false
}

// Holds reports whether the snapshot has the wanted value, and says what it has.
func (m Measure) Holds(s Snapshot, want string) (found string, holds bool) {
	rows := s.in(place{m.Kind, m.Table})
	switch {
	case m.Kind == State:
		if len(rows) > 0 {
			found = rows[0].Cells[""]
		}
	case m.Column == "":
		found = strconv.Itoa(len(rows))
	case m.Sum:
		sum := 0.0
		for _, row := range rows {
			value, _ := strconv.ParseFloat(row.Cells[m.Column], 64) // what is no number adds nothing, as in SQL
			sum += value
		}
		found = strconv.FormatFloat(sum, 'g', 15, 64)
	case len(rows) != 1:
		return fmt.Sprintf("in %s, and not in one", reports.Plural(len(rows), "row")), false
	default:
		found = rows[0].Cells[m.Column]
	}
	if found == "" {
		return "empty", slices.Contains([]string{"", "null"}, want)
	}
	return fmt.Sprintf("%.80s", found), canonical(found) == canonical(want)
}

// canonical lets 100 be 100.00, and true be 1, as the engines differ in both.
func canonical(value string) string {
	if truth, known := map[string]string{"true": "1", "false": "0"}[value]; known {
		return truth
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil && len(value) < 18 {
		return strconv.FormatFloat(number, 'g', 15, 64)
	}
	return value
}
