package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/sender"
)

// outbox is a durable sender, used as a library.
type outbox interface {
	// preload stores events while no worker runs.
	preload(count int)
	// start starts the workers.
	start()
	publish() error
	// unfinished reports whether the database holds a delivery not yet recorded as done.
	unfinished() bool
}

func (b *bench) sender() {
	for _, engine := range []string{"SQLite", "Postgres"} {
		if engine == "Postgres" && b.postgres == "" {
			fmt.Println("| sender, Postgres | not run: give -postgres | | | | |")
			continue
		}
		for _, mode := range []string{"published and delivered", "delivered from a backlog"} {
			all := b.interleave(
				func() sample { return b.deliveries("hookgauge", engine, mode) },
				func() sample { return b.deliveries("river", engine, mode) },
			)
			compare(fmt.Sprintf("sender, %s: events/s %s", engine, mode), rate, all[0], "River", all[1], goal{atLeast: 2})
		}
	}
}

func (b *bench) deliveries(who, engine, mode string) (s sample) {
	location := b.newFile()
	if engine == "Postgres" {
		var drop func()
		location, drop = b.newPostgres()
		defer drop()
	}
	var arrived atomic.Int64
	sink, stop := newSink(func(*fasthttp.RequestCtx) { arrived.Add(1) })
	defer stop()
	output, _ := b.as("deliver", who, mode, location, sink, b.duration.String()).output()
	must(fmt.Sscan(output, &s.count, &s.elapsed))
	if arrived.Load() < int64(s.count) {
		check(fmt.Errorf("%s delivered %d of %d events", who, arrived.Load(), s.count))
	}
	return s
}

// deliver prints how many events went through an outbox, and the time until the
// last was recorded as done.
func deliver(args []string) {
	who, mode, location, sink, duration := args[0], args[1], args[2], args[3], must(time.ParseDuration(args[4]))
	box := map[string]func(location, sink string) outbox{"hookgauge": newReference, "river": newRiver}[who](location, sink)
	count, backlog := int(backlogRate*duration.Seconds()), mode == "delivered from a backlog"
	if backlog {
		box.preload(count)
	}
	box.start()
	began := time.Now()
	if !backlog {
		count = flatOut(duration, box.publish).count
	}
	await("the deliveries", func() bool { return !box.unfinished() })
	fmt.Println(count, int64(time.Since(began)))
}

// backlogRate sizes a backlog, in events a second, so that the reference takes about as long as any other measurement.
const backlogRate = 24_000

// deliveryWorkers is how many deliveries each outbox makes at once.
const deliveryWorkers = 256

type reference struct {
	db       *queue.DB
	sender   *sender.Sender
	endpoint string
	// owed counts the events stored, which spares the database a query, as River's does.
	owed atomic.Int64
}

func newReference(location, sink string) outbox {
	ctx := context.Background()
	r := &reference{db: must(queue.Open(ctx, location))}
	r.start()
	r.endpoint = must(r.sender.AddEndpoint(ctx, sender.Subscription{URL: sink}, secret)).ID
	check(r.sender.Shutdown(ctx))
	return r
}

func (r *reference) preload(count int) {
	r.owed.Add(int64(count))
	jobs := make([]queue.Job, count)
	for i := range jobs {
		id, body := newEvent()
		jobs[i] = queue.Job{ID: id, Key: r.endpoint, Meta: []byte("event"), Body: body}
	}
	store := must(queue.New(r.db, nil, queue.Options{Name: "sender"}))
	must(store.Enqueue(context.Background(), jobs...))
	check(store.Shutdown(context.Background()))
}

func (r *reference) start() {
	r.sender = must(sender.New(context.Background(), r.db, sender.Config{
		Provider: provider.MustLoad("github"), AllowPrivate: true, Limit: queue.Limit{Concurrency: deliveryWorkers},
	}))
}

func (r *reference) publish() error {
	r.owed.Add(1)
	_, body := newEvent()
	_, err := r.sender.Publish(context.Background(), sender.Event{Endpoint: r.endpoint, Payload: body})
	return err
}

func (r *reference) unfinished() bool {
	return r.sender.Queue().Stats().Succeeded < r.owed.Load() || must(r.sender.Queue().Backlog(context.Background())).Pending > 0
}

// senderAPI is a running `hookgauge reference sender`.
type senderAPI struct {
	*process
	address string
}

func (b *bench) startSender(flags ...string) senderAPI {
	address := freeAddress()
	args := []string{"reference", "sender", "--listen", address, "--db", b.newFile(), "--allow-private", "--secret", secret}
	return senderAPI{b.command(b.binary, append(args, flags...)...).serving(address), address}
}

func (s senderAPI) subscribe(url string) (endpoint string) {
	return gjson.GetBytes(must(post("http://"+s.address+"/endpoints", []byte(`{"url":"`+url+`"}`))), "id").Str
}

func (s senderAPI) emit(endpoint string, number int64) error {
	_, err := post("http://"+s.address+"/events", fmt.Appendf(nil, `{"endpoint":%q,"data":{"number":%d,"padding":%q}}`, endpoint, number, padding))
	return err
}

func (b *bench) isolation() {
	all := b.interleave(func() sample { return b.delay(100) }, func() sample { return b.delay(0) })
	compare("sender, 100 endpoints hanging: a healthy one's p99 delay, ms", p99Millis, all[0], "none hanging", all[1], goal{atMost: 2})
}

// delay times a healthy endpoint's events, from publishing to arrival, while others
// hold every connection they may have and have more events waiting.
func (b *bench) delay(hanging int) sample {
	s := b.startSender()
	defer s.kill()
	var held atomic.Int64
	release := make(chan struct{})
	defer close(release)
	hole, stop := newSink(func(*fasthttp.RequestCtx) {
		held.Add(1)
		<-release
	})
	defer stop()
	for range hanging {
		s.subscribe(hole)
	}
	for range 2 * sender.DefaultConcurrency {
		must(post("http://"+s.address+"/events", []byte(`{"data":{}}`)))
	}
	await("the endpoints to hang", func() bool { return held.Load() >= int64(hanging*sender.DefaultConcurrency) })

	var mu sync.Mutex
	var delays []time.Duration
	began := time.Now()
	sink, stop := newSink(func(call *fasthttp.RequestCtx) {
		mu.Lock()
		defer mu.Unlock()
		delays = append(delays, time.Since(began)-time.Duration(gjson.GetBytes(call.PostBody(), "data.number").Int()))
	})
	defer stop()
	healthy := s.subscribe(sink)
	count := must(b.paced(300, b.duration, func(int) error { return s.emit(healthy, int64(time.Since(began))) }))
	await("the healthy endpoint's events", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(delays) >= count
	})
	return sample{p99: p99(delays)}
}
