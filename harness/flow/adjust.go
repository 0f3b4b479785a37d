package flow

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

// adjust applies `values` and `set` to the samples. It returns the values that the user chose, which must stay.
func (l Loader) adjust(steps []Step, own map[string]string, use config.FlowUse) (kept []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(use.Values)) {
		old, known := own[name]
		if !known {
			return nil, fmt.Errorf("the flow names no value %q; its values are: %s", name, strings.Join(slices.Sorted(maps.Keys(own)), ", "))
		}
		whole := regexp.MustCompile(`\b` + regexp.QuoteMeta(old) + `\b`)
		for i := range steps {
			steps[i].Sample = whole.ReplaceAllLiteral(steps[i].Sample, []byte(jsondata.Escape(use.Values[name])))
		}
	}
	kept = slices.Collect(maps.Values(merged(own, use.Values)))
	for _, pattern := range slices.Sorted(maps.Keys(use.Set)) {
		var types []string
		fitted := false
		for i, step := range steps {
			event := l.Provider.Wrap("", step.Sample)
			event.Headers = slices.Concat(step.Headers, event.Headers)
			if types = append(types, event.Kind()); !reports.Match(pattern, event.Kind()) {
				continue
			}
			for _, path := range slices.Sorted(maps.Keys(use.Set[pattern])) {
				value, err := fillEnvironment(use.Set[pattern][path])
				if err == nil {
					err = set(event, path, value)
				}
				if err != nil {
					return nil, fmt.Errorf("set %s: %w", path, err)
				}
				kept = append(kept, gjson.Parse(value).String())
			}
			steps[i].Sample, fitted = event.Body, true
		}
		if !fitted {
			return nil, fmt.Errorf("set: %q fits none of the flow's events, which are %s", pattern, strings.Join(slices.Compact(types), ", "))
		}
	}
	return kept, nil
}

// fillEnvironment leaves a play's own values for the play to fill.
func fillEnvironment(value config.JSON) (string, error) {
	return config.Template(value).Expand(func(name, _ string) (string, error) {
		if name == config.EventID || name == config.ObjectID || config.IsIDValue(name) {
			return "${" + name + "}", nil
		}
		text, err := config.Getenv(name)
		return jsondata.Escape(text), err
	})
}

func set(event *provider.Event, path, value string) (err error) {
	if start := bytes.TrimSpace(event.Body); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		event.Body, err = sjson.SetRawBytes(event.Body, path, []byte(value))
		return err
	}
	event.Headers.Set("Content-Type", signature.FormType)
	event.Set(provider.Field{Path: path}, gjson.Parse(value).String())
	event.Body = regexp.MustCompile(`%24%7B(HOOKGAUGE_\w+)%7D`).ReplaceAll(event.Body, []byte("$${$1}"))
	return nil
}
