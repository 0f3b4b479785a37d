package flow

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

const (
	// largeSample is the size from which the hundreds of events of a run take too much memory.
	largeSample = 64 << 10
	// What an abridged sample keeps of each list, object and text.
	keptItems, keptMembers, keptText = 3, 500, 1024
)

// Abridged is Template with the step's long lists and texts cut short. It is nil unless the sample is large,
// and that makes it much smaller.
func (f *Flow) Abridged(step int) *provider.Template {
	whole := f.Steps[step].Sample
	if len(whole) <= largeSample || !gjson.ValidBytes(whole) {
		return nil
	}
	steps := slices.Clone(f.Steps)
	if steps[step].Sample = abridge(nil, gjson.ParseBytes(whole)); len(steps[step].Sample) > len(whole)/2 {
		return nil
	}
	shorter, err := New(f.provider, f.Name, steps, f.fresh)
	if err != nil {
		return nil // what the flow needs was in the part that was cut
	}
	return shorter.Template(step)
}

func abridge(out []byte, value gjson.Result) []byte {
	brackets, most := "[]", keptItems
	switch {
	case len(value.Str) > keptText:
		return append(out, signature.Quote(strings.ToValidUTF8(value.Str[:keptText], ""))...)
	case value.IsObject():
		brackets, most = "{}", keptMembers
	case !value.IsArray():
		return append(out, value.Raw...)
	}
	out = append(out, brackets[0])
	kept := 0
	value.ForEach(func(name, item gjson.Result) bool {
		if kept++; kept > 1 {
			out = append(out, ',')
		}
		if value.IsObject() {
			out = append(append(out, name.Raw...), ':')
		}
		out = abridge(out, item)
		return kept < most
	})
	return append(out, brackets[1])
}
