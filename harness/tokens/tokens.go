// Package tokens finds any of many strings in a text, in one pass.
package tokens

import "slices"

// ShortestID is the length below which an id would turn up in a text by chance.
const ShortestID = 6

// Index holds strings, each with the values that it was added for. The cost of a search does not grow with their
// number: wherever two bytes could start one, it looks up one candidate for each length in use.
// The zero value is empty. It is not safe for concurrent use.
type Index[T comparable] struct {
	starts  [1 << 16]bool
	lengths []int
	// Nearly every string has one value, and a run adds tens of thousands.
	first   map[string]T
	further map[string][]T
}

func pair(first, second byte) uint16 { return uint16(first)<<8 | uint16(second) }

// Has reports whether the token has been added.
func (x *Index[T]) Has(token string) bool {
	_, has := x.first[token]
	return has
}

// Add adds a token of two bytes or more.
func (x *Index[T]) Add(token string, value T) {
	if x.first == nil {
		x.first, x.further = map[string]T{}, map[string][]T{}
	}
	switch first, has := x.first[token]; {
	case len(token) < 2:
	case !has:
		x.first[token], x.starts[pair(token[0], token[1])] = value, true
		if !slices.Contains(x.lengths, len(token)) {
			x.lengths = append(x.lengths, len(token))
		}
	case first != value && !slices.Contains(x.further[token], value):
		x.further[token] = append(x.further[token], value)
	}
}

// Find returns the values of the tokens that the texts hold, each once.
func (x *Index[T]) Find(texts ...[]byte) []T {
	var found []T
	seen := map[T]bool{}
	for _, text := range texts {
		for i := 0; i+1 < len(text); i++ {
			if !x.starts[pair(text[i], text[i+1])] {
				continue
			}
			for _, length := range x.lengths {
				if i+length > len(text) {
					continue
				}
				first, has := x.first[string(text[i:i+length])]
				if !has {
					continue
				}
				for _, value := range append([]T{first}, x.further[string(text[i:i+length])]...) {
					if !seen[value] {
						seen[value] = true
						found = append(found, value)
					}
				}
			}
		}
	}
	return found
}
