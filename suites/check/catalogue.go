package check

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/hookgauge/hookgauge/reports"
)

// Entry describes a check apart from any run.
type Entry struct {
	ID    string        `json:"id"`
	Role  reports.Role  `json:"role"`
	Title string        `json:"title"`
	Level reports.Level `json:"level"`
	// MustWhen is set if the check is a MUST only under this condition, and a SHOULD otherwise.
	MustWhen string   `json:"must_when,omitempty"`
	Needs    []string `json:"needs"`
	Source   string   `json:"source"`
	Why      string   `json:"why"`
	Fix      string   `json:"fix"`
}

// Catalogue lists the role's checks in the order in which they are judged.
func (r Role[S]) Catalogue() []Entry {
	ginkgoInUse.Lock()
	defer ginkgoInUse.Unlock()
	defer resetGinkgo()()
	suite := declare(context.Background(), r.Name, Options{}, func(suite *Suite) { r.Specs(suite, r.Blank()) })
	var entries []Entry
	for _, planned := range ginkgo.PreviewSpecs("hookgauge", types.NewDefaultSuiteConfig(), types.NewDefaultReporterConfig()).SpecReports {
		spec := suite.specOf(planned)
		entry := Entry{
			ID: spec.ID, Role: r.Name, Title: title(planned), Level: spec.Level.level, MustWhen: spec.Level.when,
			Needs: []string{}, Source: spec.source(), Why: spec.Why, Fix: spec.Fix,
		}
		if entry.MustWhen != "" {
			entry.Level = reports.Must
		}
		for _, need := range spec.Needs {
			entry.Needs = append(entry.Needs, need.What)
		}
		entries = append(entries, entry)
	}
	return entries
}
