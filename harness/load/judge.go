package load

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// rare is the share of late or dropped deliveries that a provider's retries are taken to absorb.
const rare = 0.01

// verdict is a result in the making.
type verdict reports.Result

func must(id, why, fix string) verdict {
	return verdict{ID: "load/" + id, Level: reports.Must, Why: why, Fix: fix}
}

func should(id, why, fix string) verdict {
	return verdict{ID: "load/" + id, Level: reports.Should, Why: why, Fix: fix}
}

func (v verdict) is(outcome reports.Outcome, format string, args ...any) reports.Result {
	v.Outcome, v.Message = outcome, fmt.Sprintf(format, args...)
	return reports.Result(v)
}

func (v verdict) unmet(evidence *reports.Exchange, format string, args ...any) reports.Result {
	v.Exchange = evidence
	if v.Level == reports.Should {
		return v.is(reports.Warn, format, args...)
	}
	return v.is(reports.Fail, format, args...)
}

// judge turns what was seen into results. If effects could not be reconciled, stop says why.
func (g *generator) judge(t *reports.Traffic, effects findings, stop *scene.Stop) []reports.Result {
	return []reports.Result{
		g.judgeAccepted(t),
		g.judgeAvailable(t),
		g.judgeDeadline(t),
		judgeRate(t),
		g.judgeDuplicates(t),
		g.judgeForgeries(t, effects),
		g.judgeEffects(must("effects/none-lost",
			"A provider never sends an acknowledged event again.",
			"Store each event durably before the 2xx, and answer 503 when the queue is full."),
			effects, effects.lost, "had no effect", stop),
		g.judgeEffects(must("effects/none-doubled",
			"Providers deliver at least once, so a second effect is a second charge or a second mail.",
			"Claim the event's id with a unique key in the same transaction as its effect, and keep leases longer than the work."),
			effects, effects.doubled, "took effect more than once", stop),
	}
}

func (g *generator) judgeAccepted(t *reports.Traffic) reports.Result {
	v := must("ack/accepted",
		"A refused event is retried late or never, and providers disable endpoints that keep failing.",
		"Look in the target's logs for exhausted pools, locks and limits. To shed load, answer 429 or 503.")
	seen := &g.meter.seen[fresh]
	switch {
	case seen[refused].count > 0:
		return v.unmet(seen[refused].exchange, "refused %d of %d valid events; it %s to the first", seen[refused].count, t.Events, seen[refused].first)
	case float64(seen[dropped].count) > rare*float64(t.Events):
		return v.unmet(seen[dropped].exchange, "dropped %d of %d valid events; it %s to the first", seen[dropped].count, t.Events, seen[dropped].first)
	case seen[accepted].count == 0:
		return v.is(reports.Inconclusive, "acknowledged none of %d valid events", t.Events)
	}
	return v.is(reports.Pass, "acknowledged %d of %d valid events and refused none", seen[accepted].count, t.Events)
}

func (g *generator) judgeAvailable(t *reports.Traffic) reports.Result {
	v := should("ack/available",
		"Events that are turned away wait for the provider's retry, and some providers have none.",
		"Do less before the answer, or add capacity.")
	seen := &g.meter.seen[fresh]
	unanswered := seen[timedOut].plus(seen[dropped])
	if shed := seen[busy].plus(unanswered); shed.count > 0 {
		return v.unmet(shed.exchange, "was too busy for %d of %d valid events; it %s to one", shed.count, t.Events, shed.first)
	}
	return v.is(reports.Pass, "was never too busy for an event")
}

func (g *generator) judgeDeadline(t *reports.Traffic) reports.Result {
	v := must("ack/deadline",
		"After its deadline a provider counts the delivery as failed, whatever the answer.",
		"Store the event, answer, and do the work afterwards.")
	if g.Scenario.Provider.Delivery.AckAssumed && g.Scenario.Policy.Declared.AckWithin == 0 {
		v.Level = reports.Should
	}
	late, timed := g.meter.late, g.meter.whole.TotalCount()
	p99 := time.Duration(t.Latency.P99 * float64(time.Second)).Round(10 * time.Microsecond)
	switch {
	case timed == 0:
		return v.is(reports.Inconclusive, "there was no acknowledgement to time")
	case float64(late.count) > rare*float64(timed):
		return v.unmet(late.exchange, "p99 is %v, and %d of %d deliveries took over the deadline of %v", p99, late.count, timed, g.meter.deadline)
	}
	return v.is(reports.Pass, "p99 is %v against a deadline of %v; %d deliveries were late", p99, g.meter.deadline, late.count)
}

func judgeRate(t *reports.Traffic) reports.Result {
	v := should("ack/rate",
		"Below the rate that was asked for, the run says nothing about that rate.",
		"Raise --connections to more than the rate times the latency. If that does not help, this is the target's limit.")
	switch {
	case t.Rate == 0:
		return v.is(reports.Pass, "took %.0f requests a second, flat out", t.PerSecond)
	case t.Unsent > 0:
		return v.unmet(nil, "took %.0f of %g requests a second; %d were never sent, since every connection was busy", t.PerSecond, t.Rate, t.Unsent)
	}
	return v.is(reports.Pass, "took every request that was due at %g a second", t.Rate)
}

func (g *generator) judgeDuplicates(t *reports.Traffic) reports.Result {
	v := should("duplicates/acknowledged",
		"A provider sends a refused duplicate again and again.",
		"Answer 2xx to an event that is already stored.")
	switch seen := g.meter.seen[duplicate][refused]; {
	case t.Duplicates == 0:
		v.Unlock = "a higher --duplicates"
		return v.is(reports.Skip, "no duplicate was sent")
	case seen.count > 0:
		return v.unmet(seen.exchange, "refused %d of %d duplicates; it %s to the first", seen.count, t.Duplicates, seen.first)
	}
	return v.is(reports.Pass, "refused none of %d duplicates", t.Duplicates)
}

func (g *generator) judgeForgeries(t *reports.Traffic, effects findings) reports.Result {
	v := must("signature/forgeries-refused",
		"Anyone who knows the URL can make the app act.",
		"Verify every request, with no state shared between requests, and refuse it when verification itself fails.")
	seen := &g.meter.seen[forgery]
	switch taken := seen[accepted]; {
	case t.Forgeries == 0:
		v.Unlock = "a higher --forgeries"
		return v.is(reports.Skip, "no forgery was sent")
	case len(effects.obeyed) > 0:
		return v.unmet(taken.exchange, "%d events signed with the wrong key took effect, such as %s", len(effects.obeyed), examples(effects.obeyed))
	case effects.droppedForgeries > 0:
		return v.is(reports.Pass, "answered 2xx to %d forgeries, but those looked up had no effect", taken.count)
	case taken.count > 0 && g.Scenario.SeesEffects():
		return v.is(reports.Inconclusive, "answered 2xx to %d forgeries whose effects were not looked up", taken.count)
	case taken.count > 0:
		return v.unmet(taken.exchange, "answered 2xx to %d of %d events signed with the wrong key; an effects control clears a target that acks and drops", taken.count, t.Forgeries)
	case seen[refused].count+seen[dropped].count == 0, g.meter.seen[fresh][accepted].count == 0:
		return v.is(reports.Inconclusive, "was too busy to show whether it tells forgeries from valid events")
	}
	return v.is(reports.Pass, "accepted none of %d forgeries", t.Forgeries)
}

func (g *generator) judgeEffects(v verdict, effects findings, wrong []string, how string, stop *scene.Stop) reports.Result {
	switch {
	case !g.Scenario.SeesEffects():
		v.Unlock = "receiver.controls.effects or receiver.downstream"
		return v.is(reports.Skip, "the run cannot see effects")
	case effects.totals == nil:
		return v.is(stop.Outcome, "%s", stop.Reason)
	case effects.totals.Checked == 0:
		return v.is(reports.Inconclusive, "there was no acknowledged event to look up")
	case len(wrong) > 0:
		v.Logs = g.Scenario.Logs()
		return v.unmet(nil, "%d of %d acknowledged events %s, such as %s", len(wrong), effects.totals.Checked, how, examples(wrong))
	}
	return v.is(reports.Pass, "none of %d acknowledged events %s", effects.totals.Checked, how)
}

func examples(ids []string) string { return strings.Join(ids[:min(len(ids), 3)], ", ") }
