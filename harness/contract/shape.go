package contract

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/hookgauge/hookgauge/internal/jsondata"
)

type form int

const (
	anyForm form = iota // a custom scalar with no example
	stringForm
	idForm
	intForm
	floatForm
	booleanForm
	enumForm
	listForm
	objectForm
)

// shape is what a contract allows at one place in a payload.
type shape struct {
	form     form
	name     string // the type as the schema spells it
	nullable bool
	// example is a valid scalar as JSON, if the contract gives one.
	example string
	// custom names a custom scalar.
	custom   string
	values   []string // of an enum, as JSON
	item     *shape   // of a list
	branches []*branch
	// size counts the fields below this place, in its largest branch.
	size int
}

// branch is one set of keys that an object may have.
type branch struct {
	// types are the concrete types that have these keys.
	types  []string
	fields []field
	index  map[string]int
	// unnamed marks the events that an operation's root allows but none of its fragments subscribes to.
	unnamed bool
}

type field struct {
	key      string
	shape    *shape // nil for __typename
	optional bool
}

func newBranch(typeName string, fields []field) *branch {
	b := &branch{types: []string{typeName}, fields: fields, index: map[string]int{}}
	for i, f := range fields {
		b.index[f.key] = i
	}
	return b
}

func (b *branch) size() int {
	size := len(b.fields)
	for _, f := range b.fields {
		if f.shape != nil {
			size += f.shape.size
		}
	}
	return size
}

func (b *branch) selects(key string) bool {
	_, selected := b.index[key]
	return selected
}

func (b *branch) has(typeName string) bool { return slices.Contains(b.types, typeName) }

// place is a position in a body. It is spelled out only when it is reported.
type place struct {
	parent *place
	key    string
	index  int
	isItem bool
}

func (p *place) field(key string) *place { return &place{parent: p, key: key} }
func (p *place) item(index int) *place   { return &place{parent: p, index: index, isItem: true} }

var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]+$`) })

func (p *place) String() string {
	switch {
	case p.parent == nil:
		return p.key
	case p.isItem:
		return fmt.Sprintf("%s[%d]", p.parent, p.index)
	case plainKey().MatchString(p.key):
		return p.parent.String() + "." + p.key
	default:
		return p.parent.String() + "[" + jsondata.Quote(p.key) + "]"
	}
}
