package config

import "cmp"

// Lifecycle holds the controls that every role has for the target's life and the run's end.
type Lifecycle struct {
	// Kill ends a target that hookgauge does not start, abruptly, as SIGKILL does.
	Kill *Control `yaml:"kill"`
	// Restart starts it again after kill. A target whose supervisor does that needs none.
	Restart *Control `yaml:"restart"`
	// Cleanup runs once at the end, after a failure or Ctrl-C too. HOOKGAUGE_RUN_ID is in the run's fresh ids.
	Cleanup *Control `yaml:"cleanup"`
}

// firstURL is the first of the section's own URL and those of its controls.
func firstURL(own Template, controls ...*Control) Template {
	for _, control := range controls {
		own = cmp.Or(own, control.URL())
	}
	return own
}
