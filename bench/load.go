package main

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/hex"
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

// githubRequest is a fresh event with the headers and both signatures that hookgauge sends as GitHub.
func githubRequest() (http.Header, []byte) {
	id, body := newEvent()
	legacy := hmac.New(sha1.New, []byte(secret))
	legacy.Write(body)
	return http.Header{
		"Accept": {"*/*"}, "Content-Type": {"application/json"}, "User-Agent": {"GitHub-Hookshot/hookgauge"},
		"X-GitHub-Delivery": {id}, "X-GitHub-Event": {"issues"}, "X-GitHub-Hook-ID": {"1001"},
		"X-GitHub-Hook-Installation-Target-Type": {"repository"}, "X-GitHub-Hook-Installation-Target-ID": {"42"},
		"X-Hub-Signature-256": {sign(body)}, "X-Hub-Signature": {"sha1=" + hex.EncodeToString(legacy.Sum(nil))},
	}, body
}

// attackWithVegeta prints how many freshly signed events vegeta's library got accepted.
func attackWithVegeta(args []string) {
	url, duration := args[0], must(time.ParseDuration(args[1]))
	attacker := vegeta.NewAttacker(vegeta.Workers(connections), vegeta.MaxWorkers(connections))
	var metrics vegeta.Metrics
	for result := range attacker.Attack(func(target *vegeta.Target) error {
		header, body := githubRequest()
		*target = vegeta.Target{Method: http.MethodPost, URL: url, Body: body, Header: header}
		return nil
	}, vegeta.Rate{}, duration, "") {
		metrics.Add(result)
	}
	fmt.Println(metrics.StatusCodes["200"])
}

// wrk sends one signed request over and over, from one thread.
func (b *bench) wrk(url string) (s sample) {
	script := b.newFile()
	header, body := githubRequest()
	lua := fmt.Appendf(nil, "wrk.method, wrk.body = 'POST', %q\n", body)
	for name, values := range header {
		lua = fmt.Appendf(lua, "wrk.headers[%q] = %q\n", name, values[0])
	}
	lua = append(lua, `done = function(run) print("RESULT", run.requests - run.errors.status, run.duration * 1000) end`...)
	check(os.WriteFile(script, lua, 0o600))
	seconds := strconv.Itoa(max(int(b.duration.Seconds()), 1))
	output, _ := b.command("wrk", "-t1", "-c", strconv.Itoa(connections), "-d", seconds, "-s", script, url).output()
	_, result, _ := strings.Cut(output, "RESULT")
	must(fmt.Sscan(result, &s.count, &s.elapsed))
	return s
}
