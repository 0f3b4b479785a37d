package fuzz

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookgauge/hookgauge/harness/config"
)

// FindingsFile is the name under which Save lists the findings.
const FindingsFile = "findings.txt"

// Save writes the recipe of each finding into dir, one a line, under the id of its check.
func (r *Result) Save(dir string) error {
	var text strings.Builder
	fmt.Fprintf(&text, "# hookgauge fuzz findings, format 1. Try them again with --provider %q --replay FILE.\n", r.Report.Provider)
	for _, result := range r.Report.Results {
		if recipes := r.Findings[result.ID]; len(recipes) > 0 {
			fmt.Fprintf(&text, "\n# %s\n%s\n", result.ID, strings.Join(recipes, "\n"))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, FindingsFile), []byte(text.String()), 0o644)
}

// ReadRecipes returns the recipes in a file that Save wrote. Any text that names no file, and
// does not end in .txt, is taken for one recipe.
func ReadRecipes(recipeOrFile string) ([]string, error) {
	if _, err := os.Stat(recipeOrFile); err != nil && filepath.Ext(recipeOrFile) != filepath.Ext(FindingsFile) {
		return []string{recipeOrFile}, nil
	}
	text, err := config.ReadText(recipeOrFile, 1<<20)
	if err != nil {
		return nil, err
	}
	var recipes []string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			recipes = append(recipes, line)
		}
	}
	if len(recipes) == 0 {
		return nil, fmt.Errorf("%s lists no finding", recipeOrFile)
	}
	return recipes, nil
}
