package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/target"

	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/process"
)

// service is a container beside the target, which other containers reach by its name.
type service struct {
	*container
	settings config.Service
	log      *process.Tail
	// Its host and port for other containers and for this machine; empty if it has no port.
	inside, outside string
}

func (d *containers) startServices(ctx context.Context, settings *config.Start, values control.Values) (map[string]string, error) {
	d.services = map[string]*service{}
	for name, each := range settings.Services {
		s, err := d.startService(ctx, name, each, values)
		if err != nil {
			return nil, fmt.Errorf("service %s: %w", name, err)
		}
		d.services[name] = s
	}
	addresses := map[string]string{}
	all, ctx := errgroup.WithContext(ctx)
	for name, s := range d.services {
		if s.outside != "" {
			addresses[name] = s.outside
		}
		all.Go(func() error { return s.awaitReady(ctx, name, settings.ReadyLimit()) })
	}
	return addresses, all.Wait()
}

func (d *containers) startService(ctx context.Context, name string, settings config.Service, values control.Values) (*service, error) {
	image, err := d.obtain(ctx, settings.Container)
	if err != nil {
		return nil, err
	}
	s := &service{settings: settings, log: &process.Tail{Limit: target.LogLimit}}
	plan := containerPlan{image: image.ID, args: settings.Args, aliases: []string{name}, ports: map[string]int{}, env: map[string]string{}}
	if err := target.FillEnv(plan.env, settings.Env, values); err != nil {
		return nil, err
	}
	var exposed []string
	if settings.Port != 0 {
		exposed = []string{tcp(settings.Port)}
	} else {
		exposed = exposedPorts(image)
	}
	// Every exposed port is named, or testcontainers would publish it on all interfaces.
	for _, port := range exposed {
		plan.ports[port] = 0
		if number, isTCP := strings.CutSuffix(port, "/tcp"); isTCP && s.inside == "" {
			if plan.ports[port], err = target.FreePort(); err != nil {
				return nil, err
			}
			s.inside, s.outside = name+":"+number, target.Loopback(plan.ports[port])
		}
	}
	s.container, err = d.run(ctx, plan, values, s.log)
	return s, err
}

// exposedPorts lists an image's ports, such as 5432/tcp, from the lowest.
func exposedPorts(found image.InspectResponse) []string {
	if found.Config == nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(found.Config.ExposedPorts), func(a, b string) int {
		return cmp.Or(len(a)-len(b), strings.Compare(a, b))
	})
}

// lowestPort is an image's lowest TCP port, or 0.
func lowestPort(found image.InspectResponse) int {
	for _, exposed := range exposedPorts(found) {
		if port, err := strconv.Atoi(strings.TrimSuffix(exposed, "/tcp")); err == nil {
			return port
		}
	}
	return 0
}

// Services lists the names of the services, sorted.
func (d *containers) Services() []string { return slices.Sorted(maps.Keys(d.services)) }

func (d *containers) serviceAddressesInside() map[string]string {
	addresses := map[string]string{}
	for name, s := range d.services {
		if s.inside != "" {
			addresses[name] = s.inside
		}
	}
	return addresses
}

func (s *service) awaitReady(ctx context.Context, name string, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := target.Poll(limited, func() bool { return s.Ended() != "" || s.ready(limited) })
	switch {
	case s.Ended() != "":
		return &target.NotReadyError{Exited: true, Reason: fmt.Sprintf("the service %s ended (%s)", name, s.Ended()), Logs: target.LastLines(s.log.String())}
	case err != nil && ctx.Err() == nil:
		return &target.NotReadyError{Reason: fmt.Sprintf("the service %s was not ready within %s", name, limit), Logs: target.LastLines(s.log.String())}
	default:
		return err
	}
}

func (s *service) ready(ctx context.Context) bool {
	if s.settings.Ready != "" {
		status, _, err := s.Exec(ctx, []string{"sh", "-c", s.settings.Ready})
		return err == nil && status == 0
	}
	return s.outside == "" || holdsConnection(s.outside)
}

// holdsConnection tells a listening service from Docker's proxy, which accepts
// a connection and drops it when nothing listens behind it.
func holdsConnection(address string) bool {
	const patience = 300 * time.Millisecond
	conn, err := net.DialTimeout("tcp", address, target.ProbeLimit)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	_, err = conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

func (d *containers) service(name string) (*service, error) {
	if d.services[name] == nil {
		return nil, fmt.Errorf("there is no service %q", name)
	}
	return d.services[name], nil
}

// Pause freezes a service: its connections stay open and nothing is answered.
func (d *containers) Pause(ctx context.Context, name string) error {
	s, err := d.service(name)
	if err == nil {
		_, err = s.api.ContainerPause(ctx, s.ID, client.ContainerPauseOptions{})
	}
	return err
}

// Unpause lets a paused service go on.
func (d *containers) Unpause(ctx context.Context, name string) error {
	s, err := d.service(name)
	if err == nil {
		_, err = s.api.ContainerUnpause(ctx, s.ID, client.ContainerUnpauseOptions{})
	}
	return err
}
