package sender

import (
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

func (s suite) deliveries() check.Need {
	return check.Need{What: "deliveries, which the run of the address guard has none of", Met: !s.Guarded()}
}

// emitting lists the needs of a check that sends events of its own.
func (s suite) emitting(more ...check.Need) []check.Need {
	return append(check.Needs(s.deliveries(), s.emit()), more...)
}

// retrying lists the needs of a check that waits for a retry.
func (s suite) retrying(more ...check.Need) []check.Need {
	return append(s.emitting(
		check.Need{What: "a sender that retries", Met: s.Policy().Retry.Total() != 1}, s.single(),
		check.Need{What: "a first retry within --max-wait", Met: s.Schedule().Affords(s.Longest(1)), Unlock: check.UnlockTime},
	), more...)
}

// single is the need of a check that counts an event's calls.
func (s suite) single() check.Need {
	return check.Need{What: "a sender that sends each event once; see sender/request/once", Met: s.Doubled == nil}
}

// visibleFailure is the need of a check that must see if the sender takes an answer for a failure.
func (s suite) visibleFailure() check.Need {
	switch {
	case s.Traits.Inline:
		return check.Need{What: "a way to see that a delivery failed", Met: true}
	case s.Policy().Retry.Total() == 1:
		return check.Need{What: "a way to see that a delivery failed", Met: s.counted().Met, Unlock: s.counted().Unlock}
	default:
		return check.Need{What: "a way to see that a delivery failed", Met: s.Schedule().Affords(s.Longest(1)), Unlock: check.UnlockTime}
	}
}

func controlNeed(name string, given bool) check.Need {
	return check.Need{What: "the " + name + " control", Met: given, Unlock: "sender.controls." + name}
}

func (s suite) emit() check.Need { return controlNeed("emit", s.Config.Controls.Emit != nil) }

func (s suite) counted() check.Need {
	need := controlNeed("dead_letters", s.Config.Controls.DeadLetters != nil)
	need.Tier = reports.Effects
	return need
}

func (s suite) severalEndpoints() check.Need {
	return check.Need{What: "a sender with more than one endpoint", Met: !s.Traits.Fixed}
}

func (s suite) morePorts() check.Need {
	return check.Need{What: "a sender on this machine that takes any endpoint URL", Met: !s.Traits.OnePort}
}

func (s suite) flood() check.Need {
	return check.Need{What: "leave to send many events", Met: !s.Traits.Remote || s.AllowRemote, Unlock: "--allow-remote"}
}

func (s suite) queued() check.Need {
	return check.Need{What: "a sender with a queue", Met: !s.Traits.Inline}
}

func (s suite) started() check.Need {
	return check.Need{What: "a sender that hookgauge can kill", Met: s.Killable(), Unlock: "sender.start, or controls.kill", Tier: reports.Recovery}
}

func (s suite) declaredAttempts() check.Need {
	return check.Need{What: "a declared number of attempts", Met: s.Policy().Retry.Total() > 0, Unlock: "sender.policy.retry.attempts"}
}

func (s suite) wholeSchedule() check.Need {
	return check.Need{What: "the whole retry schedule within --max-wait", Met: s.Schedule().Fits(), Unlock: check.UnlockTime}
}

func (s suite) signed() check.Need {
	return check.Need{What: "a sender that signs", Met: s.Signing.Provider != nil}
}

func (s suite) keyed() check.Need {
	return check.Need{What: "the secret or public key", Met: !s.Signing.Keyless, Unlock: "--secret, or sender.public_key"}
}

func (s suite) timestamped() check.Need {
	return check.Need{What: "a signed timestamp", Met: s.scheme().SignsTimestamp}
}

func (s suite) scheme() signature.Traits {
	if s.Signing.Provider == nil {
		return signature.Traits{}
	}
	return s.Signing.Provider.Signature.Traits()
}

func (s suite) standard() bool { return s.Signing.Certain && s.Signing.Name == sender.StandardWebhooks }

func (s suite) ifRetriesDeclared() check.Level {
	return judge.IfRetriesDeclared(s.Policy().Retry)
}

func (s suite) ifProviderKnown() check.Level {
	return check.MustIf(s.Signing.Certain, "the provider is named, or was recognised by a valid signature")
}
