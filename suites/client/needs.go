package client

import (
	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

func controlNeed(name string, given bool) check.Need {
	need := check.Need{What: "the " + name + " control", Met: given, Unlock: "client.controls." + name}
	if name == "dead_letters" {
		need.Tier = reports.Effects
	}
	return need
}

func declared(what, key string, given bool) check.Need {
	return check.Need{What: what, Met: given, Unlock: "client.policy." + key}
}

// doing lists the needs of a check that has the app carry out operations of one kind.
func (s suite) doing(kind client.Kind, more ...check.Need) []check.Need {
	return append(check.Needs(controlNeed(string(kind), s.Trigger(kind) != nil)), more...)
}

// retrying lists the needs of a check that waits for a retry.
func (s suite) retrying(kind client.Kind, more ...check.Need) []check.Need {
	retry := s.Policy().Retry
	return append(s.doing(kind,
		check.Need{What: "a client that retries", Met: retry.Total() != 1},
		check.Need{What: "a first retry within --max-wait", Met: s.Schedule().Affords(s.Schedule().Longest(1)), Unlock: check.UnlockTime},
	), more...)
}

func (s suite) flood() check.Need {
	return check.Need{What: "leave to make many calls", Met: !s.Remote || s.AllowRemote, Unlock: "--allow-remote"}
}

func (s suite) ifRetriesDeclared() check.Level {
	return judge.IfRetriesDeclared(s.Policy().Retry)
}

func (s suite) ifAttemptsDeclared() check.Level {
	return check.MustIf(s.Policy().Retry.Total() > 0, "the policy declares a number of attempts")
}

func (s suite) started() check.Need {
	return check.Need{What: "an app that hookgauge can kill", Met: s.Killable(), Unlock: "client.start, or controls.kill", Tier: reports.Recovery}
}
