package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/outcome"
)

const (
	user, email, customer = "${HOOKGAUGE_ID_USER}", "${HOOKGAUGE_ID_EMAIL}", "${HOOKGAUGE_ID_CUSTOMER}"
	// maxInserts bounds the search for a statement that the table takes.
	maxInserts = 40
)

var (
	// ownersTable leaves out the tables that events fill, such as subscriptions.
	ownersTable    = regexp.MustCompile(`(?i)(^|[._])(user|account|team|organi[sz]ation|org|profile|member|workspace|tenant|customer)s?$`)
	customerColumn = regexp.MustCompile(`(?i)^(stripe|paddle|billing)_?(customer_?(id)?|id)$|^customer(_?id)?$`)
)

// owners finds the table of the app's users, and its column for the provider's customer if it has one.
func owners(tables []outcome.Table) (table outcome.Table, link string, found bool) {
	rank := 0
	for _, each := range tables {
		own, at := 0, slices.IndexFunc(each.Columns, customerColumn.MatchString)
		kind := ownersTable.FindStringSubmatch(strings.ToLower(each.Name))
		switch {
		case kind == nil:
		case at >= 0 && kind[2] != "customer":
			own = 3
		case at >= 0 && !strings.HasPrefix(strings.ToLower(each.Columns[at]), "customer"):
			own = 2
		case kind[2] == "user":
			own = 1
		}
		if own > rank {
			if table, link, rank = each, "", own; at >= 0 {
				link = each.Columns[at]
			}
		}
	}
	return table, link, rank > 0
}

// insertOwner finds a statement that makes a user for a play. It starts with the id, the address and the customer,
// and tries values for each further column that an error names. On failure it returns the first attempt.
func insertOwner(tables []outcome.Table, mysql bool, run func(query string) error) (query string, works bool) {
	table, link, found := owners(tables)
	if !found {
		return "", false
	}
	// choices holds the values left to try for each column; "" leaves the column out.
	choices := map[string][]string{}
	for _, column := range table.Columns {
		switch name := strings.ToLower(column); {
		case column == link:
			choices[column] = []string{customer}
		case name == "id":
			choices[column] = []string{user, "", "gen_random_uuid()", "uuid()"}
		case name == "email":
			choices[column] = []string{email}
		}
	}
	first, last := insert(table, choices, mysql), ""
	for range maxInserts {
		query := insert(table, choices, mysql)
		err := run(query)
		if err == nil {
			return query, true
		}
		if missing := missingColumn(table, err); missing != "" && choices[missing] == nil {
			choices[missing], last = valuesFor(missing), missing
			continue
		}
		// Any other error is put down to the newest value, and at first to the id.
		if last == "" {
			last = "id"
		}
		if len(choices[last]) < 2 {
			break
		}
		choices[last] = choices[last][1:]
	}
	return first, false
}

var notNull = regexp.MustCompile(`null value in column "(\w+)"|NOT NULL constraint failed: \w+\.(\w+)|Field '(\w+)' doesn't have a default`)

func missingColumn(table outcome.Table, err error) string {
	if match := notNull.FindStringSubmatch(err.Error()); match != nil && slices.Contains(table.Columns, match[1]+match[2]+match[3]) {
		return match[1] + match[2] + match[3]
	}
	return ""
}

func valuesFor(column string) []string {
	const now = "current_timestamp"
	switch name := strings.ToLower(column); {
	case regexp.MustCompile(`name$|slug|password|hash|token|key`).MatchString(name):
		return []string{user, "'test'"}
	case regexp.MustCompile(`(_at|edat|date|time|joined|created|updated)$`).MatchString(name):
		return []string{now, "0"}
	case strings.HasSuffix(name, "active"):
		return []string{"true", "1"}
	default:
		return []string{"'0'", now, "'{}'", "gen_random_uuid()"}
	}
}

func insert(table outcome.Table, choices map[string][]string, mysql bool) string {
	quote := func(name string) string {
		switch {
		case regexp.MustCompile(`^[a-z_][a-z0-9_]*$`).MatchString(name) && name != "user":
			return name
		case mysql:
			return "`" + strings.ReplaceAll(name, "`", "``") + "`"
		default:
			return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	var parts, columns, values []string
	for part := range strings.SplitSeq(table.Name, ".") {
		parts = append(parts, quote(part))
	}
	for _, column := range table.Columns {
		if left := choices[column]; len(left) > 0 && left[0] != "" {
			columns, values = append(columns, quote(column)), append(values, left[0])
		}
	}
	return "insert into " + strings.Join(parts, ".") + " (" + strings.Join(columns, ", ") + ") values (" + strings.Join(values, ", ") + ")"
}

func sqlControl(dsn, query, dir string) *config.Control {
	return &config.Control{Origin: config.Origin{Dir: dir}, SQL: &config.SQL{DSN: config.Template(dsn), Query: config.Template(query)}}
}
