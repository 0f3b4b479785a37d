package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest gives `; did you mean "x"?` for the candidate nearest to a mistyped
// word, or nothing if none is near.
func Suggest(word string, candidates []string) string {
	fold := strings.NewReplacer("-", "", "_", "")
	typed := fold.Replace(strings.ToLower(word))
	best, bestDistance := "", max(2, len(typed)/3)+1
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(typed, fold.Replace(strings.ToLower(candidate))); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
