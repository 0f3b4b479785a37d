package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// The names that mean something among start.processes, as they do in a Procfile.
const (
	// WebProcess serves HTTP, and gets PORT.
	WebProcess = "web"
	// ReleaseProcess runs once, to its end, before the others.
	ReleaseProcess = "release"
)

// Processes are an app's commands, by name. A file may give the path of a Procfile in their place.
type Processes map[string]Process

// Process is one of an app's commands. A file may give the command alone.
type Process struct {
	// Command runs through sh -c.
	Command string `yaml:"command" as:"command"`
	// Dir is the folder in which it runs. The default is that of the configuration or the Procfile.
	Dir string `yaml:"dir" as:"path"`
}

var processName = regexp.MustCompile(`^[\w.-]+$`)

func (p *Process) validate() error {
	if strings.TrimSpace(p.Command) == "" {
		return errors.New("needs a command")
	}
	return nil
}

func (p Processes) validate() error {
	for name := range p {
		if !processName.MatchString(name) {
			return fmt.Errorf("processes: %q is no name; use letters, digits, _, - and dots", name)
		}
	}
	if _, releases := p[ReleaseProcess]; p != nil && (len(p) == 0 || releases && len(p) == 1) {
		return errors.New("processes has none that keeps running; add one, such as web")
	}
	return nil
}

// readProcfile reads lines of the form "name: command".
func readProcfile(at Origin, written string) (Processes, error) {
	path, err := expandNow(Template(written))
	if err != nil {
		return nil, at.Errorf("%w", err)
	}
	path = at.Path(path)
	text, err := ReadText(path, MaxSize)
	if err != nil {
		return nil, at.Errorf("wants named commands or the path of a Procfile: %w", err)
	}
	processes := Processes{}
	for i, line := range strings.Split(unixLines(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, command, _ := strings.Cut(line, ":")
		name, command = strings.TrimSpace(name), strings.TrimSpace(command)
		place := Origin{File: path, Line: i + 1}
		if !processName.MatchString(name) || command == "" {
			return nil, place.Errorf(`want a name and a command, such as "web: node server.js"`)
		}
		if _, twice := processes[name]; twice {
			return nil, place.Errorf("%s is named twice", name)
		}
		processes[name] = Process{Command: command, Dir: filepath.Dir(path)}
	}
	return processes, nil
}
