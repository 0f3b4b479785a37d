package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const (
	maxReplicas        = 16
	defaultReadyWithin = 30 * time.Second
)

// Start says how to start a target: one of command, processes, wrangler, compose, image and build.
type Start struct {
	Origin Origin

	// Command runs through sh -c and serves HTTP on HOOKGAUGE_PORT.
	Command string `yaml:"command" as:"command"`
	// Processes are named commands, such as web and worker, or the path of a Procfile. All get env.
	Processes Processes `yaml:"processes"`
	// Wrangler is the folder of a Cloudflare Worker, or its wrangler file.
	Wrangler string `yaml:"wrangler" as:"path"`
	// Compose is a Compose file, which the user's own docker compose runs as a separate project.
	Compose string `yaml:"compose" as:"path"`
	// Service is the one in that file that takes the webhooks. The others are its services.
	Service   string `yaml:"service"`
	Container `yaml:",inline"`
	// Replicas is how many copies run. They share HOOKGAUGE_DATA_DIR and services. The default is 1.
	Replicas int `yaml:"replicas"`
	// Ready is a path that answers 2xx once the target is ready. Without it, any answer will do.
	Ready string `yaml:"ready"`
	// ReadyWithin is the longest wait for the target to be ready. The default is 30s.
	ReadyWithin Duration `yaml:"ready_within"`
	// Services are containers beside the target, such as Postgres, by name.
	Services map[string]Service `yaml:"services"`

	// URL is the section's own, whose path is tried if the target does not answer on its root. A session sets it.
	URL Template
}

// ReadyLimit is the longest wait for the target, or one of its services, to start.
func (s *Start) ReadyLimit() time.Duration { return s.ReadyWithin.Or(defaultReadyWithin) }

// InContainer reports whether the target itself runs in a container.
func (s *Start) InContainer() bool { return s.Image != "" || s.Build != "" || s.Compose != "" }

// Container holds what a target and a service have in common.
type Container struct {
	// Image is a container image.
	Image string `yaml:"image"`
	// Build is a folder with a Dockerfile.
	Build string `yaml:"build" as:"path"`
	// Dockerfile is the file's name within build. The default is Dockerfile.
	Dockerfile string `yaml:"dockerfile"`
	// Args replace the image's default arguments.
	Args []Template `yaml:"args"`
	// Env is added to the environment.
	Env map[string]Template `yaml:"env"`
	// Port is the port inside the container, for an image that listens on a fixed one.
	Port int `yaml:"port"`
}

// Service is a container that runs beside the target.
type Service struct {
	Origin    Origin
	Container `yaml:",inline"`
	// Ready is a command that succeeds inside the container once the service can be used.
	Ready string `yaml:"ready" as:"command"`
}

// ServiceVariable names the value that holds a service's host and port.
func ServiceVariable(name string) string {
	return servicePrefix + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

func (s *Start) validate() error {
	if s.Replicas > maxReplicas {
		return fmt.Errorf("replicas may be at most %d", maxReplicas)
	}
	if (s.Command != "" || s.Processes != nil || s.Wrangler != "") && (s.Args != nil || s.Port != 0 || s.Dockerfile != "") {
		return errors.New("args, port and dockerfile go with image or build; a command listens on HOOKGAUGE_PORT")
	}
	if s.Wrangler != "" && s.Replicas > 1 {
		return errors.New("a Worker has one replica, since two wranglers cannot share its state")
	}
	if s.Ready != "" && (s.Ready[0] != '/' || strings.ContainsFunc(s.Ready, func(r rune) bool { return r <= ' ' })) {
		return errors.New("ready is a path on HOOKGAUGE_PORT, such as /healthz")
	}
	if err := errors.Join(s.Processes.validate(), s.validateCompose()); err != nil {
		return err
	}
	return exactlyOne([]string{"command", "processes", "wrangler", "compose", "image", "build"},
		s.Command != "", s.Processes != nil, s.Wrangler != "", s.Compose != "", s.Image != "", s.Build != "")
}

// startsContainers finds a command whose server would be a container, which no signal to the command reaches.
var startsContainers = regexp.MustCompile(`(^|[;&\n])\s*(exec\s+)?(docker|podman)([ -]compose\s([^;&|\n]*\s)?up|\s+run)(\s[^;&|\n]*)?\s*$`)

func (s *Start) validateCompose() error {
	switch {
	case startsContainers.MatchString(s.Command):
		return errors.New("a kill cannot reach a container that command starts; use compose and service, or image")
	case (s.Compose == "") != (s.Service == ""):
		return errors.New("compose and service go together: the file, and its service that takes the webhooks")
	case s.Compose != "" && (s.Args != nil || s.Dockerfile != "" || s.Services != nil || s.Replicas > 1):
		return errors.New("args, dockerfile, services and replicas do not go with compose; its file says what runs")
	}
	return nil
}

func (s *Service) validate() error {
	return exactlyOne([]string{"image", "build"}, s.Image != "", s.Build != "")
}
