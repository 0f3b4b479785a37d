package outcome

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"
)

const (
	// sameDay covers any time zone, and a date without its time.
	sameDay = 36 * time.Hour
	// mostLeaves bounds the values that are taken from one JSON cell.
	mostLeaves = 300
)

// form is what a cell holds.
type form int

const (
	null form = iota
	text
	number
	instant
	// key is a generated key or a link, and ofEvent an event's id, type or body: only that it is there counts.
	key
	ofEvent
)

type cell struct {
	form form
	// text has the play's own values taken out, and shown is as it was.
	text, shown string
	number      float64
	// offset is an instant's distance from the play's time.
	offset time.Duration
}

func (c cell) same(other cell) bool {
	switch {
	case c.form != other.form:
		return false
	case c.form == instant:
		return (c.offset - other.offset).Abs() <= sameDay
	default:
		return c.text == other.text && c.number == other.number
	}
}

func (c cell) String() string {
	switch c.form {
	case null:
		return "null"
	case number:
		return c.shown
	default:
		return fmt.Sprintf("%.60q", c.shown)
	}
}

// record is a row whose cells can be compared with another play's. A JSON cell counts as one for each value in it.
type record struct {
	Row
	cells map[string]cell
	// It holds an event's id, an event's type, or a whole event.
	hasEventID, hasType, hasPayload bool
}

func (r *record) columns() []string { return slices.Sorted(maps.Keys(r.cells)) }

// has reports whether a column of the table itself fits.
func (r *record) has(fits func(column string, c cell) bool) bool {
	for column, c := range r.cells {
		if !strings.Contains(column, ".") && fits(column, c) {
			return true
		}
	}
	return false
}

func (r *record) hasAmount() bool { return r.has(isAmount) }

func isAmount(column string, c cell) bool {
	return c.form == number && c.number != 0 && namesAnAmount(column) && !namesUpkeep(column)
}

type reader struct {
	Cast
	fresh *strings.Replacer
}

func newReader(cast Cast) reader {
	var pairs []string
	for i, value := range cast.Values {
		if value != "" {
			pairs = append(pairs, value, "‹"+strconv.Itoa(i)+"›")
		}
	}
	for _, id := range cast.Events {
		pairs = append(pairs, id, "‹event›")
	}
	return reader{cast, strings.NewReplacer(pairs...)}
}

func (rd reader) read(row Row) *record {
	r := &record{Row: row, cells: make(map[string]cell, len(row.Cells))}
	for column, value := range row.Cells {
		namesEvent := slices.ContainsFunc(rd.Events, func(id string) bool { return strings.Contains(value, id) })
		r.hasEventID = r.hasEventID || namesEvent
		structured := len(value) > 1 && (value[0] == '{' || value[0] == '[')
		switch {
		case row.Kind == Mail || row.Kind == Call:
			r.cells[column] = cell{form: text, text: variable().ReplaceAllString(rd.fresh.Replace(value), "#"), shown: value}
		case structured && json.Valid([]byte(value)):
			rd.flatten(r, rd.named(row, column), gjson.Parse(value), len(r.cells)+mostLeaves)
		case namesEvent && row.Kind == Stored && (structured || len(value) > 200):
			r.hasPayload, r.cells[column] = true, cell{form: ofEvent, shown: value}
		default:
			name := rd.named(row, column)
			r.cells[name] = rd.cell(name, value, slices.Contains(row.Keys, column))
			r.hasType = r.hasType || rd.isType(value)
		}
	}
	return r
}

// isType takes only a type of several words, since "paid" or "push" may as well be a status.
func (rd reader) isType(value string) bool {
	return strings.ContainsAny(value, "./_:") && slices.Contains(rd.Types, value)
}

func (rd reader) cell(column, value string, isKey bool) cell {
	c := cell{form: text, text: rd.fresh.Replace(value), shown: value}
	if strings.Contains(c.text, "‹event›") || rd.isType(value) {
		return cell{form: ofEvent, shown: value}
	}
	if c.text != value {
		c.text = generated().ReplaceAllString(c.text, "#")
		return c
	}
	amount, err := strconv.ParseFloat(value, 64)
	numeric := err == nil && strings.Trim(value, "0123456789.-+e") == ""
	switch at, isTime := rd.timeIn(value, amount, numeric && (!namesAnAmount(column) || endsInATime(column) || rd.couldBeToday(amount))); {
	case isTime:
		return cell{form: instant, offset: at.Sub(rd.Now), shown: value}
	case isKey && (numeric || looksGenerated(value)):
		return cell{form: key, shown: value}
	case numeric:
		return cell{form: number, number: amount, shown: value}
	}
	c.text = generated().ReplaceAllString(value, "#")
	return c
}

// couldBeToday tells the time in a column such as date_paid from an amount.
func (rd reader) couldBeToday(seconds float64) bool {
	return math.Abs(seconds-float64(rd.Now.Unix())) < 40*sameDay.Seconds()
}

// timeIn reads a written date, or a count of seconds or their fractions that falls within some years of the play.
func (rd reader) timeIn(value string, count float64, mayCount bool) (time.Time, bool) {
	const years = 5 * 365 * 24 * 3600
	for unit := 1.0; mayCount && unit <= 1e9; unit *= 1000 {
		if distance := count/unit - float64(rd.Now.Unix()); distance > -years && distance < years {
			return time.Unix(int64(count/unit), 0), true
		}
	}
	if len(value) < len(time.DateOnly) || len(value) > 40 || value[4] != '-' {
		return time.Time{}, false
	}
	if at, err := time.Parse(time.RFC3339, value); err == nil {
		return at, true
	}
	local := strings.Replace(value[:min(len(value), len(time.DateTime))], "T", " ", 1)
	at, err := time.Parse(time.DateTime[:len(local)], local)
	return at, err == nil
}

func looksGenerated(value string) bool {
	return len(value) >= 12 && !strings.Contains(value, " ") && strings.ContainsAny(value, "0123456789")
}

var (
	// generated finds the dates, times and UUIDs within a text.
	generated = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d{4}-\d\d-\d\d|\d\d?:\d\d(:\d\d(\.\d+)?)?|\b1\d{9}(\d{3})?\b`)
	})
	// variable finds whatever may differ between two mails, or two calls, of one purpose.
	variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]*\d[\w-]*`) })
)
