package receiver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// HaveAnEffect holds if the event was not lost. More than one effect is the price of a crash or a timeout.
func HaveAnEffect() check.Matcher[receiver.Account] { return notLost }

// HaveOneEffect holds if the event did exactly what one delivery does.
func HaveOneEffect() check.Matcher[receiver.Account] {
	return func(event receiver.Account) check.Finding {
		if effect := event.Effect; effect.Count > effect.Once && effect.Excess != "" {
			return showingLast(event, check.Unmet("%s, and %s", story(event), effect.Excess))
		} else if effect.Count > effect.Once {
			return showingLast(event, check.Unmet("%s, and had %d effects; want %d", story(event), effect.Count, effect.Once))
		}
		return notLost(event)
	}
}

func notLost(event receiver.Account) check.Finding {
	effect, last := event.Effect, event.Last()
	acked := slices.ContainsFunc(event.Deliveries, receiver.Delivery.Accepted)
	var finding check.Finding
	switch {
	case effect.Count >= effect.Once:
		finding = check.Met("%s, and had its effect", story(event))
	case effect.Count > 0:
		finding = check.Unmet("%s, and had only %d of its %d effects", story(event), effect.Count, effect.Once).ToConfirm()
	case effect.Dead:
		finding = check.Met("%s, and is among the dead letters", story(event))
	case !acked && last.Final:
		finding = check.Unmet("%s, and had no effect: it is lost, since the provider does not resend after that", story(event)).ToConfirm().
			Because("the target leaves an event to the provider's retry, and the provider makes none").FixedBy(fixStoreBeforeWork)
	case !acked && last.Busy():
		finding = undecided(last)
	case !acked:
		finding = check.Unmet("%s; it was never acknowledged and never acted on, so the provider will give it up", story(event)).ToConfirm()
	case effect.Recovery.CutShort:
		finding = check.Lacking(check.UnlockTime, "%s, and had no effect in %s; recover_within is too long to wait for", story(event), brief(effect.Waited.Round(time.Second)))
	case effect.Recovery.Advanced && effect.Recovery.StoredIn != "":
		finding = check.Undecided("%s, and had no effect in the %s after the advance, but its job is still stored in %s; "+askForTheSweep,
			story(event), brief(effect.Waited.Round(time.Second)), effect.Recovery.StoredIn)
	case effect.Recovery.Advanced:
		finding = check.Unmet("%s, and had no effect %s", story(event), afterTheAdvance)
	case effect.Recovery.StoredIn != "" && !effect.Recovery.Declared:
		finding = check.Undecided("%s, and had no effect in the %s after the restart, but its job is still stored in %s; "+askForTheLock,
			story(event), brief(effect.Waited.Round(time.Second)), effect.Recovery.StoredIn)
	case effect.Recovery.Awaited && !effect.Recovery.Declared:
		finding = check.Unmet("%s, and had no effect in the %s after the restart: either it is lost, or the target takes longer than that to recover, "+
			"which policy.recover_within would declare", story(event), brief(effect.Waited.Round(time.Second))).ToConfirm()
	default:
		finding = check.Unmet("%s, and had no effect in %s: it is lost, since the provider will not send it again", story(event), brief(effect.Waited.Round(1e8))).ToConfirm()
	}
	// No load explains so long a wait, after which a later event came through.
	if effect.Recovery.Awaited && effect.Waited >= beyondLoad && finding.Outcome == reports.Fail {
		finding.Doubtful = false
	}
	return showingLast(event, finding)
}

const (
	beyondLoad         = 10 * time.Second
	askForTheLock      = "shorten the queue's lock under test, or declare it as policy.recover_within, with controls.advance if it is long"
	askForTheSweep     = "controls.advance must move the lock on it, and the queue must then sweep for expired locks within that time"
	afterTheAdvance    = "once recover_within had passed: either it is lost, or controls.advance does not move the lock on its job"
	fixStoreBeforeWork = "Store the whole event before any work, answer 2xx, and retry failed work from that store."
)

// HaveNoSecondEffect is HaveOneEffect for an event whose last delivery is a duplicate, which must have reached the target.
func HaveNoSecondEffect() check.Matcher[receiver.Account] {
	return func(event receiver.Account) check.Finding {
		finding := HaveOneEffect()(event)
		if last := event.Last(); finding.Outcome == reports.Pass && last.Unheard() {
			return undecided(last)
		}
		return finding
	}
}

func showingLast(event receiver.Account, finding check.Finding) check.Finding {
	return finding.Showing(event.Last().Exchange())
}

// story reads like "an event of 150 kB got 500, then 200".
func story(event receiver.Account) string {
	var answers []string
	for _, delivery := range event.Deliveries {
		answer := "no answer"
		if delivery.Status != 0 {
			answer = strconv.Itoa(delivery.Status)
		}
		answers = append(answers, answer)
	}
	return fmt.Sprintf("%s got %s", event.What, strings.Join(slices.Compact(answers), ", then "))
}

// AllHaveAnEffect holds if none of the events was lost, and says how many were.
func AllHaveAnEffect() check.Matcher[[]receiver.Account] {
	return func(events []receiver.Account) check.Finding {
		finding, lost := check.Each(HaveAnEffect())(events), 0
		for _, event := range events {
			if event.Effect.Count == 0 && !event.Effect.Dead {
				lost++
			}
		}
		if lost > 1 {
			finding.Message += fmt.Sprintf(" (%d of %d such events)", lost, len(events))
		}
		return finding
	}
}

// unlessShown spares a failure the wait of confirming it, once the run has shown the same loss in another way.
func unlessShown[T any](shown func() bool, matcher check.Matcher[T]) check.Matcher[T] {
	return func(seen T) check.Finding {
		finding := matcher(seen)
		finding.Doubtful = finding.Doubtful && (finding.Outcome != reports.Fail || !shown())
		return finding
	}
}
