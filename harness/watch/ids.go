package watch

import (
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/tokens"
)

// idIndex finds the subjects whose ids a text holds.
type idIndex struct {
	texts tokens.Index[*holder]
	// numbers count only when they stand whole, since a long time may hold the same digits.
	numbers map[string]*holder
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func (x *idIndex) add(id string, subject *holder) {
	// An app may change the case of a mail address, or escape its @.
	id, _, _ = strings.Cut(id, "@")
	if len(id) < tokens.ShortestID || x.numbers[id] != nil || x.texts.Has(id) {
		return
	}
	if x.numbers == nil {
		x.numbers = map[string]*holder{}
	}
	if strings.Trim(id, "0123456789") == "" {
		x.numbers[id] = subject
		return
	}
	// A column of type uuid has its own spelling, and MySQL's apps often drop the hyphens.
	for _, spelling := range []string{id, strings.ToLower(id), strings.ReplaceAll(id, "-", "")} {
		x.texts.Add(spelling, subject)
	}
}

func (x *idIndex) find(texts ...[]byte) []*holder {
	found := x.texts.Find(texts...)
	numbers := map[*holder]map[string]bool{}
	for _, text := range texts {
		for from := 0; from < len(text) && len(x.numbers) > 0; from++ {
			to := from
			for to < len(text) && isDigit(text[to]) {
				to++
			}
			fraction := from > 1 && text[from-1] == '.' && isDigit(text[from-2])
			if to-from >= tokens.ShortestID && !fraction {
				if subject := x.numbers[string(text[from:to])]; subject != nil {
					if numbers[subject] == nil {
						numbers[subject] = map[string]bool{}
					}
					numbers[subject][string(text[from:to])] = true
				}
			}
			from = to
		}
	}
	// Among thousands of numbers two are equal by chance, so one alone gives way to a subject that has more.
	var weak []*holder
	for subject, held := range numbers {
		switch {
		case slices.Contains(found, subject):
		case len(held) > 1:
			found = append(found, subject)
		default:
			weak = append(weak, subject)
		}
	}
	if len(found) == 1 && len(weak) == 1 {
		return found
	}
	return append(found, weak...)
}
