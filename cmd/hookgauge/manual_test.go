package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
)

func manualPages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testkit.Root(), "docs", "*.md"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(testkit.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	g := NewWithT(t)
	call := regexp.MustCompile("(?m)(?:^|[`| ])hookgauge ([a-z][^`|#\n]*)")
	seen := 0
	for path, text := range manualPages(t) {
		for _, block := range regexp.MustCompile("(?s)```sh\n.*?```|`hookgauge [^`]*`").FindAllString(text, -1) {
			for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(block, "\\\n", " "), -1) {
				root, words := rootCommand(), strings.Fields(match[1])
				root.InitDefaultCompletionCmd()
				cmd, _, err := root.Find(words)
				g.Expect(err).NotTo(HaveOccurred(), "%s: %s", path, match[0])
				cmd.InitDefaultHelpFlag()
				for _, word := range words {
					if name, isFlag := strings.CutPrefix(word, "--"); isFlag {
						name, _, _ = strings.Cut(name, "=")
						g.Expect(cmd.Flag(name)).NotTo(BeNil(), "%s: %s has no %s", path, match[0], word)
					}
				}
				seen++
			}
		}
	}
	g.Expect(seen).To(BeNumerically(">", 20))
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for path, text := range manualPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			NewWithT(t).Expect(filepath.Join(filepath.Dir(path), link[1])).To(BeAnExistingFile(), path)
		}
	}
}
