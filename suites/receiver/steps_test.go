package receiver

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reports"
)

func TestDisturbedPlaysAreJudgedByTheirGap(t *testing.T) {
	done := func(kind step.Kind, name string) step.Record {
		return step.Record{Step: step.Step{Kind: kind, Name: name, Relational: kind == step.Write}, Result: step.Done}
	}
	clean := step.Handling{Steps: []step.Record{done(step.Write, "INSERT INTO processed"), done(step.Write, "INSERT INTO credits"), done(step.Mail, "a mail"), done(step.Call, "POST /ship")}}
	var (
		lostRow   = outcome.Finding{Text: "credits has 0 rows", Certain: true}
		secondRow = outcome.Finding{Text: "credits has 2 rows", Certain: true, Excess: true}
		lostMail  = outcome.Finding{Kind: outcome.Mail, Text: "0 mails", Certain: true}
		twoMails  = outcome.Finding{Kind: outcome.Mail, Text: "2 mails", Certain: true, Excess: true}
		lostCall  = outcome.Finding{Kind: outcome.Call, Text: "0 writes", Certain: true}
	)
	faults := map[step.Way]step.Fault{step.Failing: step.Fail, step.Killing: step.KillAfter, step.LosingAnswer: step.LoseAnswer, step.HoldingForDup: step.Hold}
	unresent := func(d *receiver.Disturbed) { d.NeverResent, d.Deliveries = true, d.Deliveries[:1] }
	for name, c := range map[string]struct {
		way     step.Way
		index   int
		found   outcome.Finding
		change  func(*receiver.Disturbed)
		outcome reports.Outcome
		says    string
	}{
		"clean":                        {way: step.Failing, outcome: reports.Pass, says: "1 of 1 faults fired"},
		"never fired":                  {step.Failing, 0, lostRow, func(d *receiver.Disturbed) { d.Fired = false }, reports.Inconclusive, "no fault fired"},
		"marked before the work":       {step.Killing, 0, lostRow, nil, reports.Fail, "INSERT INTO processed committed; the process died; the delivery got no answer; the resend got 200; credits has 0 rows: it is lost, or"},
		"doubled by a duplicate":       {step.HoldingForDup, 0, secondRow, nil, reports.Fail, "was held while a duplicate came"},
		"mail lost after the commit":   {step.Killing, 1, lostMail, nil, reports.Warn, "0 mails"},
		"mail repeated after it went":  {step.Killing, 2, twoMails, nil, reports.Warn, "a mail went out"},
		"mail doubled before it went":  {step.LosingAnswer, 0, twoMails, nil, reports.Fail, "2 mails"},
		"mail doubled by a race":       {step.HoldingForDup, 3, twoMails, nil, reports.Fail, "2 mails"},
		"a failed call is never tried": {step.Failing, 3, lostCall, nil, reports.Fail, "POST /ship failed once"},
		"nothing stored, no resend":    {step.Failing, 0, lostRow, unresent, reports.Warn, "failed once"},
		"stored, no resend":            {step.Failing, 1, lostRow, unresent, reports.Fail, "failed once"},
		"still queued":                 {step.Killing, 0, lostRow, func(d *receiver.Disturbed) { d.Queued = true }, reports.Inconclusive, "recover_within"},
		"dead, with no retry promised": {step.Failing, 1, lostRow, func(d *receiver.Disturbed) { d.Dead = true }, reports.Warn, "dead letters"},
		"exited":                       {step.LosingAnswer, 0, outcome.Finding{}, func(d *receiver.Disturbed) { d.Stopped = receiver.Exited }, reports.Pass, "fired"},
		"stuck":                        {step.LosingAnswer, 0, outcome.Finding{}, func(d *receiver.Disturbed) { d.Stopped = "it then answered 500" }, reports.Warn, "answered 500"},
	} {
		play := receiver.Disturbed{
			Trial: step.Trial{Way: c.way, Index: c.index, Fault: faults[c.way]}, Type: "order.paid", Clean: clean, Fired: true, Waited: time.Minute,
			Deliveries: []receiver.Delivery{{}, {Answer: wire.Answer{Status: 200}}},
		}
		if c.found.Text != "" {
			play.Differences = []outcome.Finding{c.found}
		}
		if c.change != nil {
			c.change(&play)
		}
		finding := EndAsACleanPlay(receiver.Policy{})([]receiver.Disturbed{play})
		NewWithT(t).Expect(finding).To(And(HaveField("Outcome", c.outcome), HaveField("Message", ContainSubstring(c.says))), name)
	}
}

func TestAJobThatOutlastsALongLockFailsOnlyIfItIsGone(t *testing.T) {
	for _, c := range []struct {
		advances, queued bool
		outcome          reports.Outcome
	}{{true, false, reports.Fail}, {true, true, reports.Inconclusive}, {false, true, reports.Skip}} {
		policy := receiver.Policy{Unwaited: time.Hour, Advances: c.advances, Declared: config.ReceiverPolicy{RecoverWithin: config.Duration(time.Hour)}}
		finding := EndAsACleanPlay(policy)([]receiver.Disturbed{{
			Trial: step.Trial{Way: step.Killing, Fault: step.KillAfter}, Clean: step.Handling{Steps: []step.Record{{Result: step.Done}}},
			Fired: true, Queued: c.queued, Waited: time.Minute, Differences: []outcome.Finding{{Text: "credits has 0 rows", Certain: true}},
		}})
		NewWithT(t).Expect(finding.Outcome).To(Equal(c.outcome), "%+v", c)
	}
}
