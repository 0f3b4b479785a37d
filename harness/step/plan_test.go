package step_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/step"
)

func transaction(tables ...string) (h step.Handling) {
	for _, table := range tables {
		h.Steps = append(h.Steps, step.Record{Step: step.Step{Kind: step.Write, Name: table, Uncommitted: true}, Result: step.Done})
	}
	h.Steps = append(h.Steps, step.Record{Step: step.Step{Kind: step.Commit}, Result: step.Done})
	return h
}

func TestStepsWithTheSameHistoryAreTriedOnce(t *testing.T) {
	events := []step.Handling{transaction("processed", "credits"), transaction("processed", "credits"), transaction("processed", "plans")}
	for way, want := range map[step.Way][][2]int{
		step.Failing:       {{0, 0}, {0, 1}, {0, 2}, {2, 1}, {2, 2}},
		step.LosingAnswer:  {{0, 2}, {2, 2}},
		step.HoldingForDup: {{0, 0}, {0, 2}, {2, 2}},
		step.Refusal:       {{0, 0}},
	} {
		var got [][2]int
		for _, trial := range step.Plan(way, events) {
			got = append(got, [2]int{trial.Event, trial.Index})
		}
		NewWithT(t).Expect(got).To(Equal(want), string(way))
	}
}

func TestAStepThatOnlyOneCleanPlayTookIsDropped(t *testing.T) {
	NewWithT(t).Expect(step.Agreed(transaction("a", "heartbeat", "b"), transaction("a", "b"))).To(Equal(transaction("a", "b")))
}

func TestAStepWithNoIDIsDisturbedOnlyAfterThePlaysOwn(t *testing.T) {
	g, recorder := NewWithT(t), step.NewRecorder("tag")
	named, nameless := step.Step{Name: "named"}, step.Step{Name: "nameless"}
	fails := func(s step.Step, value string) bool {
		return recorder.Before(context.Background(), s, []byte(value)).Fails()
	}
	trace := recorder.Follow("evt_123")
	trace.Arm(step.Fail, []step.Record{{Step: named}, {Step: nameless, Tie: step.ByTurn}}, 1)
	recorder.Follow("evt_456")
	g.Expect(trace.TakeTurn(t.Context())).Error().NotTo(HaveOccurred())

	g.Expect(fails(nameless, "")).To(BeFalse())
	g.Expect(fails(named, "evt_123")).To(BeFalse())
	g.Expect(fails(nameless, "evt_456")).To(BeFalse())
	g.Expect(fails(nameless, "evt_tag789")).To(BeFalse())
	g.Expect(fails(nameless, "")).To(BeTrue())
	g.Expect(fails(nameless, "")).To(BeFalse())
}

func TestAJobThatSeveralEventsShareIsTriedOnce(t *testing.T) {
	withMail := func(tables ...string) step.Handling {
		h := transaction(tables...)
		h.Answered, h.Steps[len(tables)].Statement = time.Unix(1, 0), fmt.Sprint("COMMIT of ", tables)
		h.Steps = append(h.Steps, step.Record{Step: step.Step{Kind: step.Mail}, Result: step.Done, At: time.Unix(2, 0)})
		return h
	}
	events := []step.Handling{withMail("credits", "outbox"), withMail("plans", "outbox"), withMail("plans", "seats")}
	var mails []int
	for _, trial := range step.Plan(step.Failing, events) {
		if events[trial.Event].Steps[trial.Index].Kind == step.Mail {
			mails = append(mails, trial.Event)
		}
	}
	NewWithT(t).Expect(mails).To(Equal([]int{0, 2}))
}

// queued wraps a transaction in the steps of a queue in Redis.
func queued(tables ...string) step.Handling {
	script := func(name string, tie step.Tie) step.Record {
		return step.Record{Step: step.Step{Kind: step.Write, Source: "redis", Name: name}, Tie: tie, Result: step.Done}
	}
	h := step.Handling{Answered: time.Unix(1, 0)}
	h.Steps = slices.Concat([]step.Record{script("add", step.ByID), script("take", step.ByAnswer)}, transaction(tables...).Steps, []step.Record{script("finish", step.ByID)})
	for i := range h.Steps[2:] {
		h.Steps[2+i].At = time.Unix(2, 0)
	}
	return h
}

func TestAQueuesOwnStepsAreToldFromItsJobs(t *testing.T) {
	h := queued("credits")
	for index, want := range []step.Actor{step.Request, step.Queue, step.Job, step.Job, step.Queue} {
		NewWithT(t).Expect(h.Actor(index)).To(Equal(want), "step %d", index)
	}
}

func TestAKillAfterAFinishedJobIsTriedOnce(t *testing.T) {
	g, events := NewWithT(t), []step.Handling{queued("credits"), queued("plans")}
	g.Expect(step.Plan(step.Killing, events)).To(ContainElement(HaveField("Index", 4)))
	g.Expect(step.Plan(step.Killing, events)).NotTo(ContainElement(And(HaveField("Event", 1), HaveField("Index", 4))))
	g.Expect(step.Plan(step.Failing, events)).To(ContainElement(And(HaveField("Event", 1), HaveField("Index", 4))), "the job runs again")
}

func TestAPollThatBroughtNoJobIsNoStep(t *testing.T) {
	polled := queued("credits")
	idle := polled.Steps[1]
	idle.Tie = step.ByTurn
	polled.Steps = slices.Insert(polled.Steps, 1, idle)
	NewWithT(t).Expect(step.Agreed(polled, polled)).To(Equal(queued("credits")))
}

func TestAnotherJobsStepThatFellIntoTheTurnIsDropped(t *testing.T) {
	finishing := func(at ...int) step.Handling {
		h := queued("credits")
		for _, index := range at {
			h.Steps = slices.Insert(h.Steps, index, step.Record{
				Step: step.Step{Kind: step.Write, Name: "DELETE FROM jobs", Relational: true}, Tie: step.ByTurn, Result: step.Done, At: time.Unix(2, 0),
			})
		}
		return h
	}
	NewWithT(t).Expect(step.Agreed(finishing(5, 5, 2), finishing(5, 5, 3))).To(Equal(finishing(5)))
}

func TestAFaultMeetsACommitThatOtherEventsShare(t *testing.T) {
	g, recorder := NewWithT(t), step.NewRecorder("tag")
	fails := func(writes ...string) bool {
		return recorder.Before(t.Context(), step.CommitOf("db", writes), []byte("evt_123")).Fails()
	}
	recorder.Follow("evt_123").Arm(step.Fail, []step.Record{{Step: step.CommitOf("db", []string{"seen", "jobs"})}}, 0)
	g.Expect(fails("seen")).To(BeFalse())
	g.Expect(fails("done", "seen", "jobs")).To(BeTrue())
}
