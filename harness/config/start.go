package config

import (
	"errors"
	"fmt"
	"strings"
)

const maxReplicas = 16

// Start says how to start a target: one of command, image and build.
type Start struct {
	Origin Origin

	// Command runs through sh -c and serves HTTP on HOOKGAUGE_PORT.
	Command   string `yaml:"command" as:"command"`
	Container `yaml:",inline"`
	// Replicas is how many copies run. They share HOOKGAUGE_DATA_DIR and services. The default is 1.
	Replicas int `yaml:"replicas"`
	// ReadyWithin is the longest wait for the first HTTP answer. The default is 30s.
	ReadyWithin Duration `yaml:"ready_within"`
	// Services are containers beside the target, such as Postgres, by name.
	Services map[string]Service `yaml:"services"`
}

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
	if s.Command != "" && (s.Args != nil || s.Port != 0 || s.Dockerfile != "") {
		return errors.New("args, port and dockerfile go with image or build; a command listens on HOOKGAUGE_PORT")
	}
	return exactlyOne([]string{"command", "image", "build"}, s.Command != "", s.Image != "", s.Build != "")
}

func (s *Service) validate() error {
	return exactlyOne([]string{"image", "build"}, s.Image != "", s.Build != "")
}
