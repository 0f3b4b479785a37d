package main

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/hookgauge/hookgauge/reference/queue"
)

func (b *bench) receiver() {
	sink, stop := newSink(func(*fasthttp.RequestCtx) {})
	defer stop()
	all := b.interleave(
		func() sample { return b.acks(b.newFile(), "-") },
		func() sample { return b.acks(b.newFile(), sink) },
		b.bareAcks,
		ifInstalled("webhook", b.webhookAcks),
	)
	ours, forwarding, bare, webhook := all[0], all[1], all[2], all[3]
	compare("receiver: durable acks/s", rate, ours, "Debian's `webhook`", webhook, goal{atLeast: 2})
	compare("receiver: durable acks/s", rate, ours, "bare `net/http`", bare, goal{atLeast: 0.3})
	figure("receiver: ack p99, ms", p99Millis, ours, goal{atMost: 25})
	compare("receiver: CPU µs per event", cpuMicros, ours, "bare `net/http`", bare, goal{})
	compare("receiver, forwarding over HTTP: durable acks/s", rate, forwarding, "Debian's `webhook`", webhook, goal{})
}

func (b *bench) startReceiver(address, db string, flags ...string) *process {
	args := []string{"reference", "receiver", "--listen", address, "--db", db, "--provider", "github", "--secret", secret}
	return b.command(b.binary, append(args, flags...)...).serving(address)
}

// acks counts the time until the workers have finished every event, so that
// leaving work undone gains nothing.
func (b *bench) acks(db, forward string) sample {
	address, admin := freeAddress(), freeAddress()
	p := b.startReceiver(address, db, "--forward", forward, "--admin-listen", admin)
	defer p.kill()
	s := flatOut(b.duration, func() error { return postNewEvent("http://" + address + "/webhooks") })
	s.elapsed += lastUnfinished(admin, s.count)
	p.kill()
	s.usage = p.used()
	return s
}

// lastUnfinished waits until a service has finished count jobs, and returns how
// long it was seen to have some left.
func lastUnfinished(admin string, count int) (behind time.Duration) {
	began := time.Now()
	await("the workers", func() bool {
		asked := time.Now()
		done := int(metric(admin, "hookgauge_attempts_succeeded_total")) == count
		if !done {
			behind = asked.Sub(began)
		}
		return done
	})
	return behind
}

func (b *bench) peerAcks(p *process, address, path string) sample {
	defer p.serving(address).kill()
	s := flatOut(b.duration, func() error { return postNewEvent("http://" + address + path) })
	p.kill()
	s.usage = p.used()
	return s
}

func (b *bench) bareAcks() sample {
	address := freeAddress()
	return b.peerAcks(b.as("bare", address), address, "/")
}

// webhookAcks runs webhook as it comes: it answers before its command has run.
func (b *bench) webhookAcks() sample {
	hooks, address := b.newFile(), freeAddress()
	check(os.WriteFile(hooks, []byte(`[{"id": "events", "execute-command": "/bin/true", "trigger-rule-mismatch-http-response-code": 400,
		"trigger-rule": {"match": {"type": "payload-hmac-sha256", "secret": "`+secret+`",
		"parameter": {"source": "header", "name": "X-Hub-Signature-256"}}}}]`), 0o600))
	host, port, _ := net.SplitHostPort(address)
	return b.peerAcks(b.command("webhook", "-hooks", hooks, "-ip", host, "-port", port), address, "/hooks/events")
}

func (b *bench) million() {
	full := b.newFile()
	defer os.Remove(full)
	b.fill(full)
	all := b.interleave(
		func() sample { return b.acks(full, "-") },
		func() sample { return b.acks(b.newFile(), "-") },
	)
	what := fmt.Sprintf("receiver, %d events stored: ", b.stored)
	compare(what+"durable acks/s", rate, all[0], "empty", all[1], goal{atLeast: 0.7})
	figure(what+"peak memory, MB", megabytes, all[0], goal{atMost: 150})
}

// fill stores events as an outage downstream leaves them: whole, and waiting for a retry.
func (b *bench) fill(location string) {
	db := must(queue.Open(b.ctx, location))
	defer db.Close()
	const batch = 20_000
	q := must(queue.New(db, nil, queue.Options{Name: "receiver/github"}))
	for left := b.stored; left > 0; left -= batch {
		jobs := make([]queue.Job, min(left, batch))
		for i := range jobs {
			id, body := newEvent()
			jobs[i] = queue.Job{ID: id, Dedup: []string{id}, Body: body}
		}
		must(q.Enqueue(b.ctx, jobs...))
		check(db.Transact(b.ctx, func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `UPDATE hookgauge_jobs SET due = $1 WHERE seq > $2`, time.Now().Add(24*time.Hour).UnixMicro(), b.stored-left)
			return err
		}))
	}
	check(q.Shutdown(b.ctx))
}

// resume kills the receiver just as it starts on an event, when the lease has longest to run.
func (b *bench) resume() {
	const lease = time.Second
	all := b.interleave(func() sample {
		calls, release := make(chan time.Time, 2), make(chan struct{})
		defer close(release)
		sink, stop := newSink(func(*fasthttp.RequestCtx) {
			calls <- time.Now()
			<-release
		})
		defer stop()
		address, db := freeAddress(), b.newFile()
		first := b.startReceiver(address, db, "--forward", sink, "--lease", lease.String())
		defer first.kill()
		check(postNewEvent("http://" + address + "/webhooks"))
		await("the first call", func() bool { return len(calls) == 1 })
		first.kill()
		defer b.startReceiver(address, db, "--forward", sink).kill()
		await("the second call", func() bool { return len(calls) == 2 })
		interrupted, resumed := <-calls, <-calls
		return sample{elapsed: max(resumed.Sub(interrupted)-lease, 0)}
	})
	figure("work resumes after `kill -9`: ms past the lease", millis, all[0], goal{atMost: 100})
}
