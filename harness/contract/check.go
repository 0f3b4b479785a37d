package contract

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/internal/jsondata"
)

const (
	typenameKey = "__typename"
	maxPerKind  = 20
)

// checker walks a payload beside its selection.
type checker struct {
	top *place
	// bare is true when the payload is the whole body, which may then also hold GraphQL's errors.
	bare bool
	// tried keeps nested unions from being checked once for every choice above them.
	tried map[attempt][]Violation
}

type attempt struct {
	shape  *shape
	offset int
}

func violation(kind Kind, at *place, format string, args ...any) []Violation {
	return []Violation{{kind, at.String(), fmt.Sprintf(format, args...)}}
}

// add keeps the first violations of each kind.
func add(found, more []Violation) []Violation {
	for _, v := range more {
		same := 0
		for _, earlier := range found {
			if earlier.Kind == v.Kind {
				same++
			}
		}
		if same < maxPerKind {
			found = append(found, v)
		}
	}
	return found
}

func (c *checker) check(s *shape, value gjson.Result, at *place) (found []Violation) {
	switch {
	case value.Type == gjson.Null && s.nullable:
	case value.Type == gjson.Null:
		return violation(Null, at, "is null; want %s", s.name)
	case !s.admits(value):
		return violation(WrongType, at, "is %s; want %s", describe(value), s.name)
	case s.form == intForm && (value.Num < math.MinInt32 || value.Num > math.MaxInt32):
		return violation(WrongValue, at, "is %s, which does not fit the 32 bits of an Int", describe(value))
	case s.form == enumForm && !slices.Contains(s.values, jsondata.Quote(value.Str)):
		return violation(WrongValue, at, "is %s, which is no value of %s", describe(value), strings.TrimSuffix(s.name, "!"))
	case s.form == listForm:
		for i, item := range value.ForEach {
			found = add(found, c.check(s.item, item, at.item(int(i.Num))))
		}
	case s.form == objectForm:
		return c.object(s, value, at)
	}
	return found
}

// admits reports whether a value that is not null has the right JSON type.
func (s *shape) admits(value gjson.Result) bool {
	switch s.form {
	case stringForm, idForm:
		return value.Type == gjson.String
	case enumForm:
		return value.Type == gjson.String || slices.Contains(s.values, value.Raw)
	case intForm:
		return value.Type == gjson.Number && value.Num == math.Trunc(value.Num)
	case floatForm:
		return value.Type == gjson.Number
	case booleanForm:
		return value.IsBool()
	case listForm:
		return value.IsArray()
	case objectForm:
		return value.IsObject()
	default:
		return s.example == "" || jsonType(value) == jsonType(gjson.Parse(s.example))
	}
}

func jsonType(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "a list"
	case value.IsObject():
		return "an object"
	case value.IsBool():
		return "a boolean"
	default:
		return "a " + strings.ToLower(value.Type.String())
	}
}

func describe(value gjson.Result) string {
	const longest = 40
	if value.Type == gjson.JSON || len(value.Raw) > longest {
		return jsonType(value)
	}
	return value.Raw
}

func (c *checker) object(s *shape, value gjson.Result, at *place) []Violation {
	if len(s.branches) == 1 {
		return c.fields(s.branches[0], value, at)
	}
	key := attempt{s, value.Index}
	found, known := c.tried[key]
	if !known {
		_, found = c.bestBranch(s, value, at)
		if c.tried == nil {
			c.tried = map[attempt][]Violation{}
		}
		c.tried[key] = found
	}
	return found
}

// bestBranch finds the member of a union or interface that a value is: the one
// that its __typename names, or else one that it fits, or else the nearest.
func (c *checker) bestBranch(s *shape, value gjson.Result, at *place) (best *branch, found []Violation) {
	nearest := math.MaxInt
	for _, b := range s.candidates(value) {
		misfits := c.fields(b, value, at)
		if len(misfits) == 0 {
			return b, nil
		}
		// A key that is there says more about the type than one that is not.
		if distance := len(misfits) + 2*b.strangers(value); distance < nearest {
			best, found, nearest = b, misfits, distance
		}
	}
	return best, found
}

func (s *shape) candidates(value gjson.Result) []*branch {
	var named []*branch
	typename := map[string]string{}
	for _, b := range s.branches {
		key := b.typenameKey()
		if _, read := typename[key]; !read {
			typename[key] = value.Get(key).Str
		}
		if b.has(typename[key]) {
			return []*branch{b}
		}
		if !b.unnamed {
			named = append(named, b)
		}
	}
	return named
}

// typenameKey is the key under which __typename is selected, or would be.
func (b *branch) typenameKey() string {
	if i := slices.IndexFunc(b.fields, func(f field) bool { return f.shape == nil }); i >= 0 {
		return b.fields[i].key
	}
	return typenameKey
}

// strangers counts the keys of an object that the branch does not have.
func (b *branch) strangers(value gjson.Result) (n int) {
	for key := range value.ForEach {
		if !b.selects(key.Str) {
			n++
		}
	}
	return n
}

func (c *checker) fields(b *branch, value gjson.Result, at *place) (found []Violation) {
	present := make([]bool, len(b.fields))
	for key, member := range value.ForEach {
		i, selected := b.index[key.Str]
		if selected {
			present[i] = true
		}
		switch here := at.field(key.Str); {
		case selected && b.fields[i].shape != nil:
			found = add(found, c.check(b.fields[i].shape, member, here))
		case selected || key.Str == typenameKey: // clients add __typename by themselves
			if !b.has(member.Str) {
				found = add(found, violation(WrongValue, here, "is %s, which is no type that can be here", describe(member)))
			}
		case key.Str == "errors" && c.bare && at == c.top:
		default:
			found = add(found, violation(Unrequested, here, "was not selected"))
		}
	}
	for i, f := range b.fields {
		if !present[i] && !f.optional {
			found = add(found, violation(Missing, at.field(f.key), "is selected but missing"))
		}
	}
	return found
}
