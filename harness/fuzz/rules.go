package fuzz

// rule is a kind of finding, reported as fuzz/signature/NAME.
type rule struct{ name, title, why, fix string }

// The rules that a verifier breaks by accepting.
var (
	wrongSignature = &rule{"wrong-signature", "A wrong signature is refused",
		"Anyone can send events without the secret.",
		"Compare the whole signature in constant time, and refuse unless that comparison ran and succeeded."}
	missingSignature = &rule{"missing-signature", "A missing or empty signature is refused",
		"Anyone can send events by leaving the signature out.",
		"Start from refusal, and accept only after a signature has matched."}
	partialSignature = &rule{"partial-signature", "A signature of the wrong length is refused",
		"A short signature can be guessed, and the comparison that allows a long one usually allows a short one.",
		"Require equal lengths, then compare every byte. A prefix or substring is no match."}
	wrongKey = &rule{"wrong-key", "A signature by a guessable key or algorithm is refused",
		"Anyone can sign with an empty or public key, or pick a weak algorithm.",
		"Use the configured key and the provider's algorithm, whatever the request says, and have no fallback."}
	alteredBody = &rule{"altered-body", "A body that changed after signing is refused",
		"Whoever has seen one request can turn it into another event.",
		"Compute the signature over every byte of the raw body, for every content type and size."}
	respelledBody = &rule{"respelled-body", "Bytes added or respelled after signing are refused",
		"The bytes that the application reads are not the ones that were signed.",
		"Verify the raw bytes: do not trim, decode, normalise or re-serialise the body first."}
	alteredRequest = &rule{"altered-request", "A signed timestamp, id, URL or method cannot be changed",
		"A captured request can be replayed for ever, under a new id, or at another endpoint.",
		"Put every part that the scheme names into the signed text, and use those same values afterwards."}
	staleTimestamp = &rule{"stale-timestamp", "A request signed long ago is refused",
		"A captured request can be replayed later.",
		"Compare the signed timestamp, and no other, with the clock on every path that accepts."}
	futureTimestamp = &rule{"future-timestamp", "A request signed far in the future is refused",
		"Such a request stays valid, and replayable, until that time has passed.",
		"Limit the difference from the clock in both directions."}
	unreadableTimestamp = &rule{"unreadable-timestamp", "A timestamp that is not a time is refused",
		"A comparison with NaN is false, so the signature never expires.",
		"Parse the timestamp strictly, and refuse when that fails."}
	unknownVersion = &rule{"unknown-version", "A signature under another version label is refused",
		"A later or weaker version would be verified by the wrong rules.",
		"Compare the whole label, and skip the entries whose label you do not know."}
)

// The rules that a verifier breaks by refusing.
var (
	genuineRequest = &rule{"genuine-request", "A genuine request is accepted every time",
		"Real events are lost or delayed.",
		"Treat the signature as opaque: do not URL-decode it, read it as a number or stop at a zero byte."}
	anySecret = &rule{"any-secret", "Every secret of the provider's format works",
		"Verification breaks on the day that the secret is rotated.",
		"Remove the prefix as a whole, decode as the provider says, and use all of the key's bytes."}
	rawBody = &rule{"raw-body", "A signed body is accepted whatever it holds",
		"Real events with such a body are refused on every retry.",
		"Verify the raw bytes: do not trim, decode, normalise or re-serialise the body first."}
	clockSkew = &rule{"clock-skew", "A time inside the window is accepted",
		"Clocks differ and deliveries take time, so real events are refused.",
		"Allow the provider's tolerance on both sides of the clock, in the provider's unit."}
	severalSignatures = &rule{"several-signatures", "One valid signature among other entries is accepted",
		"Real events are refused while the secret is rotated, or when the provider adds a version.",
		"Try every entry of the list, and skip the ones that you do not know or that do not match."}
	anyEnvelope = &rule{"any-envelope", "Header case, header order and the query do not matter",
		"Proxies and HTTP/2 respell and reorder headers, and real events are then refused.",
		"Look headers up in any case, and sign the URL exactly as it was sent."}
)

var noCrash = &rule{"no-crash", "Malformed input is refused without a crash",
	"Anyone can fill the error logs or, if the process dies, stop the service.",
	"Check lengths and parse results before use, and turn every failure into a refusal."}

var rules = []*rule{
	wrongSignature, missingSignature, partialSignature, wrongKey, alteredBody, respelledBody, alteredRequest,
	staleTimestamp, futureTimestamp, unreadableTimestamp, unknownVersion,
	genuineRequest, anySecret, rawBody, clockSkew, severalSignatures, anyEnvelope, noCrash,
}

func (r *rule) id() string { return "fuzz/signature/" + r.name }
