package receiver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/reports"
)

// storyOf tells a disturbed play in the app's own terms, up to what was found.
func storyOf(d receiver.Disturbed) string {
	var parts []string
	passed := d.Passed()
	// What had become durable matters more than what came last. The first such step is most often the mark.
	durable := slices.DeleteFunc(slices.Clone(passed), func(record step.Record) bool { return !record.Durable() })
	for i, record := range durable {
		if i == 0 || i >= len(durable)-2 {
			parts = append(parts, carriedOut(record))
		}
	}
	if last := len(passed) - 1; !d.Fault.Early() && last >= 0 && !passed[last].Durable() {
		parts = append(parts, passed[last].Name+" was not yet committed")
	}
	parts = append(parts, faultOf(d))
	if d.Stopped != "" {
		parts = append(parts, "the target stopped working ("+d.Stopped+"), and was started again")
	}
	if answers := answersOf(d); answers != "" {
		parts = append(parts, answers)
	}
	return "for " + d.Type + ", " + strings.Join(parts, "; ")
}

func nameOf(record step.Record) string {
	if written, isCommit := strings.CutPrefix(record.Statement, "COMMIT of "); isCommit {
		return "the COMMIT of " + written
	}
	return record.Name
}

func carriedOut(record step.Record) string {
	switch {
	case record.Kind == step.Mail, record.Kind == step.Call:
		return record.Name + " went out"
	case record.Relational:
		return strings.TrimPrefix(nameOf(record), "the COMMIT of ") + " committed"
	default:
		return record.Name + " was carried out"
	}
}

func faultOf(d receiver.Disturbed) string {
	name, lasted := nameOf(d.Step()), d.Lasted.Round(10*time.Millisecond)
	switch d.Way {
	case step.Failing:
		return name + " failed once"
	case step.LosingAnswer:
		return "the connection broke before its answer"
	case step.Killing:
		died := strings.TrimSpace("the process "+d.Process) + " died"
		if d.Fault.Early() {
			return died + " before " + name
		}
		return died
	case step.HoldingForDup:
		return name + " was held while a duplicate came"
	case step.HoldingForNew:
		return fmt.Sprintf("%s was held while the next event, %s, came", name, d.Rival)
	case step.Outlasting:
		return fmt.Sprintf("%s was held for %v, past the lease", name, lasted)
	case step.Refusal:
		return fmt.Sprintf("%s refused everything for %v", d.Step().Source, lasted)
	case step.Hang:
		return fmt.Sprintf("%s hung for %v", d.Step().Source, lasted)
	default:
		return fmt.Sprintf("%s was held for %v", name, lasted)
	}
}

func answersOf(d receiver.Disturbed) string {
	got := func(delivery receiver.Delivery) string {
		if delivery.Status == 0 {
			return "got no answer"
		}
		return fmt.Sprint("got ", delivery.Status)
	}
	if len(d.Deliveries) == 0 {
		return ""
	}
	first, last := d.Deliveries[0], d.Deliveries[len(d.Deliveries)-1]
	switch resends := len(d.Deliveries) - 1; {
	case d.Way == step.HoldingForDup && resends == 1:
		return fmt.Sprintf("one copy %s and the other %s", got(first), got(last))
	case resends == 0 && first.Final:
		return "the delivery " + got(first) + ", which the provider does not resend"
	case resends == 0:
		return "the delivery " + got(first)
	case resends == 1:
		return fmt.Sprintf("the delivery %s; the resend %s", got(first), got(last))
	default:
		return fmt.Sprintf("the delivery %s; the last of %d resends %s", got(first), resends, got(last))
	}
}

// gapOf draws the handler, with the fault in its place.
func gapOf(d receiver.Disturbed) *reports.Gap {
	gap := &reports.Gap{Event: d.Type, Timeline: timelineOf(d)}
	for index, record := range d.Clean.Steps {
		drawn := reports.HandlerStep{Kind: string(record.Kind), Source: record.Source, Name: record.Name, Statement: record.Statement}
		if index == d.Index && index < len(d.Passed()) {
			drawn.After = faultOf(d)
		} else if index == d.Index {
			drawn.Before = faultOf(d)
		}
		gap.Steps = append(gap.Steps, drawn)
	}
	return gap
}

// timelineOf lists the deliveries and the steps of one play.
func timelineOf(d receiver.Disturbed) (timeline []reports.Step) {
	const most = 60
	if len(d.Deliveries) == 0 {
		return nil
	}
	began := slices.MinFunc(d.Deliveries, func(a, b receiver.Delivery) int { return a.Began.Compare(b.Began) }).Began
	for _, delivery := range d.Deliveries {
		text := fmt.Sprintf("sent %s; the target %s in %v", d.Type, delivery.Answer, delivery.Elapsed.Round(time.Millisecond))
		timeline = append(timeline, reports.Step{At: delivery.Began.Sub(began).Seconds(), Kind: reports.Delivery, Text: text})
	}
	results := map[step.Result]string{step.Void: " changed nothing", step.Failed: " failed", step.Unanswered: " got no answer"}
	for _, record := range d.Seen {
		line := reports.Step{At: max(record.At.Sub(began).Seconds(), 0), Kind: reports.Call, Text: record.Name + results[record.Result]}
		if record.Fault != "" {
			line.Kind, line.Text = reports.Process, record.Name+" (the fault was put here)"
		}
		timeline = append(timeline, line)
	}
	slices.SortStableFunc(timeline, func(a, b reports.Step) int { return cmp.Compare(a.At, b.At) })
	return timeline[:min(len(timeline), most)]
}

// The fixes of the gaps in a handler.
const (
	fixOneTransaction = "Mark the event as handled in the same transaction as all of its work, so that both are stored or neither."
	fixSwallowed      = "Let an error of the database or the queue end the request with a 5xx, so that the provider sends the event again."
	fixEnqueueLast    = "Enqueue the job only once the transaction has committed, or keep the queue in that transaction."
	fixSweep          = "Store the job in the transaction that stores the event, or sweep for stored events that are not done."
	fixAckJobLate     = "Leave a job in its queue until its work has committed, retry it when it fails, and take it back from a worker that died."
	fixUniqueMark     = "Insert the event's id under a unique key first, in the work's transaction, and stop if it was there; a SELECT before the INSERT guards nothing."
	fixUpsert         = "Give what the events share a unique key and upsert it, or lock it before reading it, and change amounts in SQL, not in the app."
	fixLease          = "Renew the lease while the work goes on, or end the work before it runs out; and let the work's own transaction check that it is not done."
	fixIdempotencyKey = "Store a mail or call that is owed in the work's transaction, send it from there, and give it an idempotency key where the partner takes one."
	fixReconnect      = "Handle the errors of a broken connection, and connect again."
	fixNoResend       = "Store the event before anything else, and fetch failed deliveries from the provider, since it does not send them again."
)

// fixOf chooses the fix for the gap in which an effect was doubled, or lost.
func fixOf(d receiver.Disturbed, doubled bool) string {
	passed := d.Passed()
	has := slices.ContainsFunc[[]step.Record]
	enqueues := func(r step.Record) bool { return r.Kind == step.Enqueue && r.Durable() }
	claims := func(r step.Record) bool { return r.Tie == step.ByAnswer }
	acked := len(d.Deliveries) > 0 && d.Deliveries[0].Accepted()
	switch {
	case d.Way == step.HoldingForDup && doubled:
		return fixUniqueMark
	case d.Way == step.HoldingForNew:
		return fixUpsert
	case d.Way == step.Outlasting, d.Way == step.Holding && doubled:
		return fixLease
	case !doubled && !d.Breaks() && has(passed, enqueues):
		return fixEnqueueLast
	case doubled, !d.Breaks():
		return fixOneTransaction
	case acked && !has(passed, step.Record.Durable) && (d.Way != step.Killing && !d.Clean.Deferred(d.Index)):
		return fixSwallowed
	case acked && !has(passed, step.Record.Durable):
		return fixStoreFirst
	case has(passed, claims), acked && d.Clean.Deferred(d.Index):
		return fixAckJobLate
	case !has(passed, enqueues) && has(d.Clean.Steps, enqueues):
		return fixSweep
	default:
		return fixOneTransaction
	}
}
