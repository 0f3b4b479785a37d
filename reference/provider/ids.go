package provider

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"
)

const (
	digits       = "0123456789"
	upperLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"

	intShape  = "{int}"
	uuidShape = "{uuid}"
)

func alphabet(name string) string {
	switch name {
	case "alnum":
		return digits + upperLetters + lowerLetters
	case "upper":
		return digits + upperLetters
	case "hex":
		return digits + "abcdef"
	case "digits":
		return digits[1:]
	default:
		return ""
	}
}

// cutShape splits "evt_{alnum:24}" into "evt_", "alnum", 24 and what follows.
func cutShape(shape string) (prefix, kind string, length int, suffix string) {
	prefix, rest, _ := strings.Cut(cmp.Or(shape, uuidShape), "{")
	kind, suffix, _ = strings.Cut(rest, "}")
	kind, count, counted := strings.Cut(kind, ":")
	if counted {
		length, _ = strconv.Atoi(count)
	}
	return prefix, kind, length, suffix
}

func checkShape(shape string) error {
	_, kind, length, _ := cutShape(shape)
	if kind == "uuid" || kind == "int" || alphabet(kind) != "" && length >= 8 && length <= 64 {
		return nil
	}
	return fmt.Errorf("shape %q needs {uuid}, {int}, or one of {alnum:N}, {upper:N}, {hex:N} and {digits:N} with N from 8 to 64", shape)
}

func newID(shape string) string {
	prefix, kind, length, suffix := cutShape(shape)
	switch kind {
	case "uuid":
		return prefix + uuid.NewString() + suffix
	case "int":
		return prefix + strconv.FormatUint(nextInt(), 10) + suffix
	default:
		return prefix + randomText(alphabet(kind), length) + suffix
	}
}

func randomText(letters string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = letters[rand.IntN(len(letters))]
	}
	return string(text)
}

var lastInt atomic.Uint64

// nextInt returns a number of nine digits, which fits any receiver's integer type. Drawn at random,
// so few would repeat within a load run, so they walk the whole range from a random start.
func nextInt() uint64 {
	const first, count, stride = 100_000_000, 900_000_000, 556_230_593 // stride and count are coprime
	lastInt.CompareAndSwap(0, 1+rand.Uint64N(count))
	return first + lastInt.Add(stride)%count
}

// shapeLike returns the shape of an id in a user's sample, or fallback if it has no clear one.
func shapeLike(id, fallback string) string {
	prefix, _, prefixed := strings.Cut(id, "_")
	switch {
	case uuid.Validate(id) == nil:
		return uuidShape
	case id != "" && strings.Trim(id, digits) == "":
		return intShape
	case prefixed && prefix != "" && strings.Trim(prefix, lowerLetters) == "":
		return prefix + "_{alnum:24}"
	default:
		return fallback
	}
}
