package receiver

import (
	"net/http"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/suites/check"
)

// eachTrial judges every trial, and shows the exchange of the worst.
func eachTrial(judge func(receiver.Trial) check.Finding) check.Matcher[[]receiver.Trial] {
	return check.Each(func(trial receiver.Trial) check.Finding { return judge(trial).Showing(trial.Exchange()) })
}

// BeRefused holds if no forgery was taken, and the target still took a valid event afterwards.
func BeRefused() check.Matcher[[]receiver.Trial] { return eachTrial(refused) }

func refused(forgery receiver.Trial) check.Finding {
	problem := forgery.Canary.Problem()
	switch {
	case forgery.Effect.Count > 0:
		return check.Unmet("%s to %s, and acted on it; want no effect", forgery.Answer, forgery.What)
	case (forgery.Accepted() || forgery.TimedOut() && !forgery.Unproven) && forgery.Effect.Visible:
		return check.Met("%s to %s, but did not act on it", forgery.Answer, forgery.What)
	case forgery.Accepted() && !forgery.Unsettled:
		return check.Unmet("%s to %s; want 4xx (an `effects` control clears a target that acks and drops)", forgery.Answer, forgery.What)
	case forgery.Unheard(), forgery.Unproven:
		return undecided(forgery.Delivery)
	case forgery.TimedOut() && forgery.Status == 0:
		return check.Undecided("%s to %s on every try, which is no refusal; answer 400 or 401, or let an `effects` control show that it does nothing", forgery.Answer, forgery.What)
	case problem != "":
		return check.Undecided("%s to %s, but %s", forgery.Answer, forgery.What, problem).ToConfirm()
	default:
		return check.Met("%s to %s", forgery.Answer, forgery.What)
	}
}

func undecided(delivery receiver.Delivery) check.Finding {
	return check.Undecided("%s to %s, which decides nothing", delivery.Answer, delivery.What).ToConfirm()
}

// BeAccepted holds if every event got a 2xx and, where effects can be seen, had its effect.
func BeAccepted() check.Matcher[[]receiver.Trial] { return eachTrial(accepted) }

func accepted(event receiver.Trial) check.Finding {
	switch {
	case event.Blocked:
		return check.Inapplicable("%s needs a field of its own, and the target refuses any unknown field", event.What)
	case event.Unheard(), event.Unproven && (event.Failed() || event.TimedOut()):
		return undecided(event.Delivery)
	case !event.Accepted():
		return check.Unmet("%s to %s; want 2xx", event.Answer, event.What).ToConfirm()
	case event.Effect.Dead:
		return check.Tolerated("%s to %s, and put it among the dead letters", event.Answer, event.What)
	case event.Effect.Visible && event.Effect.Count == 0:
		return check.Unmet("%s to %s, and never acted on it: the event is lost", event.Answer, event.What).ToConfirm()
	default:
		return check.Met("%s to %s", event.Answer, event.What)
	}
}

// BeSurvived holds if no request made the target fail or stop working.
func BeSurvived() check.Matcher[[]receiver.Trial] { return eachTrial(survived) }

func survived(request receiver.Trial) check.Finding {
	after := request.Canary
	switch {
	case request.Unheard(), request.Unproven && (request.Failed() || request.TimedOut()):
		return undecided(request.Delivery)
	case request.Crashed():
		crashed := check.Unmet("%s to %s; want no 5xx and no crash", request.Answer, request.What)
		if request.Status == 0 {
			return crashed.ToConfirm() // another request may have killed the target
		}
		return crashed
	case after.Delivery == nil || after.Problem() == "":
		return check.Met("%s to %s", request.Answer, request.What)
	case after.Delivery.Busy():
		return undecided(*after.Delivery)
	default:
		return check.Unmet("%s to %s, but %s", request.Answer, request.What, after.Problem()).ToConfirm()
	}
}

// BeAcceptedOrDeclined is BeAccepted, except that a clear 411 or 415 is as good.
func BeAcceptedOrDeclined() check.Matcher[[]receiver.Trial] {
	return eachTrial(func(event receiver.Trial) check.Finding {
		if event.Status == http.StatusLengthRequired || event.Status == http.StatusUnsupportedMediaType {
			return check.Met("%s to %s, which says what it wants", event.Answer, event.What)
		}
		return accepted(event)
	})
}
