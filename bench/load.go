package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	vegeta "github.com/tsenart/vegeta/v12/lib"
)

// load aims each generator at the bare server.
func (b *bench) load() {
	address := freeAddress()
	defer b.as("bare", address).serving(address).kill()
	url := "http://" + address + "/"
	all := b.interleave(
		func() sample { return b.hookgaugeLoad(url, b.duration) },
		func() (s sample) {
			var output string
			output, s.usage = b.as("vegeta", url, b.duration.String()).output()
			must(fmt.Sscan(output, &s.count))
			return s
		},
		ifInstalled("wrk", func() sample { return b.wrk(url) }),
	)
	compare("`load`: requests per CPU-second", perCPUSecond, all[0], "vegeta", all[1], goal{atLeast: 2})
	compare("`load`: requests/s", rate, all[0], "wrk", all[2], goal{atLeast: 0.75})
	compare("`load`, ten times as long: peak memory, MB", megabytes, series{b.hookgaugeLoad(url, 10*b.duration)}, "usual length", all[0][:1], goal{})
}

func (b *bench) hookgaugeLoad(url string, duration time.Duration) sample {
	event, out := b.newFile(), b.newFile()
	check(os.WriteFile(event, []byte(`{"id":"${HOOKGAUGE_EVENT_ID}","padding":"`+padding+`"}`), 0o600))
	_, used := b.command(b.binary, "load", url, "--provider", "github", "--secret", secret, "--event", event, "--out", out,
		"--duration", duration.String(), "--connections", strconv.Itoa(connections), "--rate", "0", "--duplicates", "0", "--forgeries", "0").output()
	report := must(os.ReadFile(filepath.Join(out, "report.json")))
	return sample{count: int(gjson.GetBytes(report, "load.acknowledged").Int()), elapsed: duration, usage: used}
}

// attackWithVegeta prints how many freshly signed events vegeta's library got accepted.
func attackWithVegeta(args []string) {
	url, duration := args[0], must(time.ParseDuration(args[1]))
	attacker := vegeta.NewAttacker(vegeta.Workers(connections), vegeta.MaxWorkers(connections))
	var metrics vegeta.Metrics
	for result := range attacker.Attack(func(target *vegeta.Target) error {
		id, body := newEvent()
		*target = vegeta.Target{Method: http.MethodPost, URL: url, Body: body, Header: http.Header{
			"Content-Type": {"application/json"}, "X-Github-Delivery": {id}, "X-Github-Event": {"issues"}, "X-Hub-Signature-256": {sign(body)},
		}}
		return nil
	}, vegeta.Rate{}, duration, "") {
		metrics.Add(result)
	}
	fmt.Println(metrics.StatusCodes["200"])
}

// wrk sends one signed request over and over, from one thread.
func (b *bench) wrk(url string) (s sample) {
	script := b.newFile()
	id, body := newEvent()
	check(os.WriteFile(script, fmt.Appendf(nil, `wrk.method, wrk.body = "POST", %q
		wrk.headers["Content-Type"], wrk.headers["X-GitHub-Event"] = "application/json", "issues"
		wrk.headers["X-GitHub-Delivery"], wrk.headers["X-Hub-Signature-256"] = %q, %q
		done = function(run) print("RESULT", run.requests - run.errors.status, run.duration * 1000) end`, body, id, sign(body)), 0o600))
	seconds := strconv.Itoa(max(int(b.duration.Seconds()), 1))
	output, _ := b.command("wrk", "-t1", "-c", strconv.Itoa(connections), "-d", seconds, "-s", script, url).output()
	_, result, _ := strings.Cut(output, "RESULT")
	must(fmt.Sscan(result, &s.count, &s.elapsed))
	return s
}
