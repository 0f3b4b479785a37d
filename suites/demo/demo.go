// Package demo holds the configurations with which hookgauge judges its own references.
package demo

import (
	"embed"
	"fmt"
	"os"

	"github.com/hookgauge/hookgauge/harness/config"
)

//go:embed *.yaml
var files embed.FS

// Load returns the configuration of one role. Its commands call this very binary, as $HOOKGAUGE_SELF.
func Load(section config.Section) (*config.File, error) {
	name := string(section) + ".yaml"
	text, err := files.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("there is no reference %s", section)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := os.Setenv("HOOKGAUGE_SELF", self); err != nil {
		return nil, err
	}
	return config.Parse(name, text, section)
}
