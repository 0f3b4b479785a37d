package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration is a length of time, written like 100ms, 5m or 1d12h.
type Duration time.Duration

// Std converts to the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// Or gives the duration, or fallback if none was declared.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return d.Std()
}

func (d Duration) String() string { return d.Std().String() }

var leadingDays = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,4})d(.*)$`) })

// UnmarshalText reads Go's duration syntax, with whole days too.
func (d *Duration) UnmarshalText(text []byte) error {
	rest, days := strings.ReplaceAll(string(text), " ", ""), 0
	if m := leadingDays().FindStringSubmatch(rest); m != nil {
		days, _ = strconv.Atoi(m[1]) // the pattern admits only digits
		rest = "0s" + m[2]
	}
	parsed, err := time.ParseDuration(rest)
	parsed += time.Duration(days) * 24 * time.Hour
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration; write a number and a unit, such as 100ms, 3s or 5m", text)
	}
	*d = Duration(parsed)
	return nil
}

// Size is a number of bytes, written like 512, 64kB or 1MiB.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(max(s, 0))) }

// UnmarshalText reads decimal and binary units.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt32 {
		return fmt.Errorf("%q is not a size below 2GiB; write it like 64KiB or 1MiB", text)
	}
	*s = Size(n)
	return nil
}

// Rate is a number of calls in a period, written like 20/s, 600/m or 5/100ms.
type Rate struct {
	Count int
	Per   time.Duration
}

// PerSecond is the rate in calls a second, or 0 if none was declared.
func (r Rate) PerSecond() float64 {
	if r.Per == 0 {
		return 0
	}
	return float64(r.Count) / r.Per.Seconds()
}

func (r Rate) String() string {
	if r.Per == time.Second {
		return fmt.Sprintf("%d/s", r.Count)
	}
	return fmt.Sprintf("%d/%s", r.Count, r.Per)
}

// UnmarshalText reads COUNT/PERIOD.
func (r *Rate) UnmarshalText(text []byte) error {
	count, period, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	switch period {
	case "s", "sec", "second", "m", "min", "minute", "h", "hour":
		period = "1" + period[:1]
	}
	n, countErr := strconv.Atoi(count)
	per, periodErr := time.ParseDuration(period)
	if countErr != nil || periodErr != nil || n <= 0 || per <= 0 {
		return fmt.Errorf("%q is not a rate; write it like 20/s or 600/m", text)
	}
	*r = Rate{Count: n, Per: per}
	return nil
}

// Paths is one path or a list of them, made absolute.
type Paths []string
