package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

// renderer writes one payload.
type renderer struct {
	*Payloads
	changes changeSet

	applied []string
	guessed []string
	madeUp  bool
	// The sites of made-up ids and of made-up free text.
	ids, texts []string
}

// value writes what goes at a site, given what the sample has there and the key that it is under.
func (r *renderer) value(s *shape, sample gjson.Result, site, key string) string {
	change := r.changes.at(site)
	r.note(change)
	switch {
	case change.raw != "":
		return change.raw
	case sample.Exists() && !r.changes.touches(site) && r.fits(s, sample):
		return sample.Get("@ugly").Raw
	case s.form == listForm:
		return r.list(s, sample, site, key, change)
	case s.form == objectForm:
		return r.object(s, sample, site, change)
	default:
		return r.scalar(s, site, key)
	}
}

func (r *renderer) note(change Change) {
	if change.Text != "" && !slices.Contains(r.applied, change.Text) {
		r.applied = append(r.applied, change.Text)
	}
}

// fits reports whether the sample's value can stand. An outline is too rough to tell.
func (r *renderer) fits(s *shape, sample gjson.Result) bool {
	return r.contract.schema != nil || len(withoutUnrequested(new(checker).check(s, sample, &place{}))) == 0
}

// list puts the changes inside a list into its first item.
func (r *renderer) list(s *shape, sample gjson.Result, site, key string, change Change) string {
	if s.item == nil {
		return "[]"
	}
	if !sample.IsArray() {
		sample = gjson.Result{}
	}
	samples := sample.Array()
	items := []string{r.value(s.item, sample.Get("0"), site+"/item", key)}
	changes := r.changes
	r.changes = nil
	for i := 1; i < cmp.Or(change.items, len(samples)); i++ {
		items = append(items, r.value(s.item, sample.Get(fmt.Sprint(i)), site+"/more", key))
	}
	r.changes = changes
	return jsondata.Array(items)
}

func (r *renderer) object(s *shape, sample gjson.Result, site string, change Change) string {
	usual := s.branches[slices.IndexFunc(s.branches, func(b *branch) bool { return !b.unnamed })]
	if !sample.IsObject() {
		sample = gjson.Result{}
	} else if best, _ := new(checker).bestBranch(s, sample, &place{}); !best.unnamed {
		usual = best
	}
	b := change.branch
	for i := 0; b == nil && i < len(s.branches); i++ {
		if r.changes.below(branchSite(site, i)) {
			b = s.branches[i]
		}
	}
	b = cmp.Or(b, usual)
	typeName := cmp.Or(change.typeName, b.types[0])
	if shown := sample.Get(b.typenameKey()).Str; change.typeName == "" && b.has(shown) {
		typeName = shown
	}

	var members []string
	open := r.contract.schema != nil && sample.Exists() && b == usual // the sample decides which keys there are
	for j, f := range b.fields {
		here, value := fieldSite(site, slices.Index(s.branches, b), j), sample.Get(gjson.Escape(f.key))
		if b != usual && r.contract.schema != nil && f.shape.form == enumForm {
			value = gjson.Result{} // it may be what tells the alternatives apart
		}
		switch {
		case r.changes.at(here).absent:
			r.note(r.changes.at(here))
		case open && !value.Exists() && !r.changes.touches(here):
		case f.shape == nil:
			members = append(members, jsondata.Quote(f.key)+":"+jsondata.Quote(typeName))
		default:
			members = append(members, jsondata.Quote(f.key)+":"+r.value(f.shape, value, here, f.key))
		}
	}
	for key, value := range sample.ForEach {
		if !b.selects(key.Str) && !usual.selects(key.Str) && key.Str != typenameKey {
			members = append(members, key.Raw+":"+value.Get("@ugly").Raw)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (r *renderer) scalar(s *shape, site, key string) string {
	switch {
	case s.form == enumForm:
		return s.values[0]
	case s.example != "":
		return s.example
	case s.form == intForm:
		return "1"
	case s.form == floatForm:
		return "1.5"
	case s.form == booleanForm:
		return "false"
	}
	r.madeUp = true
	switch {
	case s.form == idForm || (s.form == stringForm && key == "id"):
		// No other event or place has this id, in case the app keeps it unique.
		r.ids = append(r.ids, site)
		return cmp.Or(r.runID(site), fmt.Sprintf(`"${%s}-%d"`, config.ObjectID, len(r.ids)))
	case s.custom != "":
		return r.custom(s.custom, key)
	case usualValue(key) != "":
		return usualValue(key)
	default:
		r.texts = append(r.texts, site)
		return cmp.Or(r.runID(site), fmt.Sprintf(`"text-%d"`, len(r.texts)))
	}
}

func (r *renderer) runID(site string) string {
	switch site {
	case "":
		return ""
	case r.eventSite:
		return `"${` + config.EventID + `}"`
	case r.objectSite:
		return `"${` + config.ObjectID + `}"`
	default:
		return ""
	}
}

// custom makes up a custom scalar from its name. Only a few names have one format everywhere.
func (r *renderer) custom(name, key string) string {
	folded := strings.ToLower(name)
	if !slices.Contains([]string{"datetime", "date", "uuid", "url", "uri"}, folded) && !slices.Contains(r.guessed, name) {
		r.guessed = append(r.guessed, name)
	}
	switch folded {
	case "json", "jsonb", "jsonobject", "metadata", "genericscalar", "map":
		return "{}"
	case "jsonstring", "awsjson":
		return `"{}"`
	case "long", "bigint", "positiveint", "nonnegativeint", "minute", "hour", "day":
		return "1"
	default:
		return cmp.Or(usualValue(name), usualValue(key), `"text"`)
	}
}

// usualValue gives, as JSON, what a scalar or a field with such a name usually holds, or nothing.
func usualValue(name string) string {
	if strings.HasSuffix(name, "At") || strings.HasSuffix(name, "_at") {
		name = "datetime"
	}
	name = strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
	for _, usual := range []struct{ endings, value string }{
		{"datetime timestamp timestamptz instant", `"2026-01-02T03:04:05Z"`},
		{"date", `"2026-01-02"`},
		{"time", `"03:04:05Z"`},
		{"uuid guid", `"3f2b8c1e-7d4a-4e6b-9a55-0c1d2e3f4a5b"`},
		{"url uri", `"https://example.com/"`},
		{"email emailaddress", `"test@example.com"`},
		{"currency currencycode", `"USD"`},
		{"decimal money amount price", `"10.00"`},
	} {
		if slices.ContainsFunc(strings.Fields(usual.endings), func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			return usual.value
		}
	}
	return ""
}
