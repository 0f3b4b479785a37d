package docker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/target"
)

// downLimit bounds the removal of a project, which must be tried even after the run is cancelled.
const downLimit = 2 * time.Minute

// project is a copy of the user's Compose project, which the user's own Compose runs under a name of its own.
type project struct {
	containers
	program []string
	name    string
	// dir holds the user's file, and scratch the copy, which has secrets in it.
	dir, scratch string
	model        *model
	port         int
	// workers are the other services that run the app's code, until their output is followed.
	workers []string
}

func findCompose(ctx context.Context) ([]string, error) {
	for _, program := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		version, err := exec.CommandContext(ctx, program[0], append(program[1:], "version", "--short")...).Output()
		if err == nil && !bytes.HasPrefix(version, []byte("1.")) {
			return program, nil
		}
	}
	return nil, errors.New("compose needs `docker compose` or `docker-compose`, version 2 or later, on PATH")
}

// compose runs one subcommand on a file, and returns what it printed.
func (p *project) compose(ctx context.Context, file string, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, p.program[0], slices.Concat(p.program[1:],
		[]string{"--ansi", "never", "--project-name", p.name, "--project-directory", p.dir, "--file", file}, args)...)
	var complaints bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), env...), &complaints, time.Second
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("`%s %s` failed (%w):\n%s", strings.Join(p.program, " "), args[0], err, target.LastLines(string(out)+complaints.String()))
	}
	return out, nil
}

func (p *project) copyPath() string { return filepath.Join(p.scratch, "compose.json") }

// up brings services in line with the model.
func (p *project) up(ctx context.Context, args ...string) error {
	text, err := json.Marshal(p.model.root)
	if err == nil {
		err = os.WriteFile(p.copyPath(), text, 0o600)
	}
	if err == nil {
		_, err = p.compose(ctx, p.copyPath(), nil, append([]string{"up", "--detach"}, args...)...)
	}
	return err
}

// Prepare starts every service that the app does not run in, and returns their addresses on this machine.
func (p *project) Prepare(ctx context.Context, settings *config.Start, values control.Values) (_ map[string]string, err error) {
	if p.program, err = findCompose(ctx); err != nil {
		return nil, err
	}
	if p.provider, err = connect(ctx); err != nil {
		return nil, err
	}
	p.name, p.dir = "hookgauge-"+strings.ToLower(rand.Text()[:8]), filepath.Dir(settings.Compose)
	if err := p.resolve(ctx, settings, values); err != nil {
		return nil, err
	}
	if p.scratch, err = os.MkdirTemp("", "hookgauge-compose-"); err != nil {
		return nil, err
	}
	addresses, err := p.publishServices(ctx, settings.Service)
	if err != nil {
		return nil, err
	}
	isApp := func(name string) bool { return name == settings.Service || slices.Contains(p.workers, name) }
	first := slices.DeleteFunc(p.Services(), func(name string) bool { return p.model.dependsOn(name, isApp) })
	if len(first) == 0 {
		return addresses, nil
	}
	if err := p.up(ctx, append([]string{"--build"}, first...)...); err != nil {
		return nil, err
	}
	// Compose waits for a health check where the file has one. A port that never opens may be one that the app does not use.
	limited, cancel := context.WithTimeout(ctx, settings.ReadyLimit())
	defer cancel()
	for _, name := range first {
		s := p.services[name]
		if s.container, err = p.attach(ctx, name, io.Discard, time.Time{}); err != nil {
			return nil, err
		}
		_ = target.Poll(limited, func() bool { return s.Ended() != "" || s.ready(limited) })
	}
	return addresses, ctx.Err()
}

// resolve has Compose read the user's file, in which the run's values and start.env may be used.
func (p *project) resolve(ctx context.Context, settings *config.Start, values control.Values) error {
	env := values.Environ()
	for name, template := range settings.Env {
		if value, err := values.Fill(template); err == nil { // a service's address is known only later
			env = append(env, name+"="+value)
		}
	}
	text, err := p.compose(ctx, settings.Compose, env, "config", "--format", "json")
	if err == nil {
		p.model, err = parseModel(text, settings.Service)
	}
	if err == nil {
		p.port = cmp.Or(settings.Port, p.model.port(settings.Service))
	}
	return err
}

// publishServices gives each service that has a port a free one on loopback, in place of the file's own.
func (p *project) publishServices(ctx context.Context, app string) (map[string]string, error) {
	addresses := map[string]string{}
	p.services = map[string]*service{}
	for name, each := range p.model.services {
		if name == app || p.model.runsTheApp(name, app) {
			if p.model.publish(name, 0, 0); name != app {
				p.workers = append(p.workers, name)
			}
			continue
		}
		s, inside := &service{}, p.model.port(name)
		if image := p.model.image(name); inside == 0 && image != "" {
			found, _ := p.obtain(ctx, config.Container{Image: image}) // Compose reports an image that it cannot get either
			inside = lowestPort(found)
		}
		if p.services[name] = s; inside == 0 || each["network_mode"] != nil {
			p.model.publish(name, 0, 0)
			continue
		}
		outside, err := target.FreePort()
		if err != nil {
			return nil, err
		}
		p.model.publish(name, inside, outside)
		s.inside, s.outside = name+":"+strconv.Itoa(inside), target.Loopback(outside)
		addresses[name] = s.outside
	}
	return addresses, nil
}

// StartReplica starts the service that takes the webhooks, and the first time everything else that is left.
// A killed container is started again, so its files outlive a kill as they do a crash.
func (p *project) StartReplica(ctx context.Context, settings *config.Start, values control.Values, log io.Writer) (target.Instance, error) {
	inside := p.valuesInside(values, p.port)
	env, err := target.Environment(settings.Env, inside)
	if err != nil {
		return nil, err
	}
	p.model.publish(settings.Service, inside.Port, values.Port)
	p.model.unsupervise(settings.Service)
	for _, name := range append(slices.Clone(p.workers), settings.Service) {
		p.model.equip(name, env, values.DataDir)
	}
	args := []string{"--build"}
	if p.image.ID != "" {
		args = []string{"--no-deps", settings.Service}
	}
	since := time.Now()
	if err := p.up(ctx, args...); err != nil {
		return nil, err
	}
	app, err := p.attach(ctx, settings.Service, log, since)
	if err != nil || p.image.ID != "" {
		return app, err
	}
	for _, name := range p.workers {
		if _, err := p.attach(ctx, name, log, since); err != nil {
			return nil, err
		}
	}
	p.workers = nil
	details, err := app.api.ContainerInspect(ctx, app.ID, client.ContainerInspectOptions{})
	if err == nil {
		p.image, err = p.obtain(ctx, config.Container{Image: details.Container.Image})
	}
	return app, err
}

// attach follows a service's container, which Compose has started.
func (p *project) attach(ctx context.Context, name string, log io.Writer, since time.Time) (*container, error) {
	api := p.provider.Client()
	found, err := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: make(client.Filters).
		Add("label", "com.docker.compose.project="+p.name, "com.docker.compose.service="+name)})
	if err != nil || len(found.Items) == 0 {
		return nil, errors.Join(fmt.Errorf("the service %s has no container; Compose and DOCKER_HOST must name one engine", name), err)
	}
	c := &container{DockerContainer: &testcontainers.DockerContainer{ID: found.Items[0].ID}, api: api, done: make(chan struct{})}
	c.remove = c.kill
	go c.watch(log, since)
	return c, nil
}

// Pause freezes a service, which may have been started only with the app.
func (p *project) Pause(ctx context.Context, name string) (err error) {
	if s := p.services[name]; s != nil && s.container == nil {
		if s.container, err = p.attach(ctx, name, io.Discard, time.Time{}); err != nil {
			return err
		}
	}
	if s := p.services[name]; s != nil && s.Ended() != "" {
		return nil // a migration, say
	}
	return p.containers.Pause(ctx, name)
}

// Unpause lets a paused service go on.
func (p *project) Unpause(ctx context.Context, name string) error {
	if s := p.services[name]; s != nil && s.Ended() != "" {
		return nil
	}
	return p.containers.Unpause(ctx, name)
}

// Close removes the project's containers, networks and volumes, and the images that only it names.
func (p *project) Close() (err error) {
	if _, missing := os.Stat(p.copyPath()); p.scratch != "" && missing == nil {
		ctx, cancel := context.WithTimeout(context.Background(), downLimit)
		defer cancel()
		_, err = p.compose(ctx, p.copyPath(), nil, "down", "--volumes", "--timeout", "0", "--rmi", "local")
	}
	p.services = nil
	return errors.Join(err, os.RemoveAll(p.scratch), p.containers.Close())
}
