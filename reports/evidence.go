package reports

// Exchange is one HTTP request and what came back.
type Exchange struct {
	Request Message `json:"request"`
	// Response is nil when no answer came; Error then says why.
	Response *Message `json:"response,omitempty"`
	Error    string   `json:"error,omitempty"`
	Seconds  float64  `json:"seconds,omitempty"`
}

// Message is a request or an answer, cut to a size that people read.
type Message struct {
	// Line is "POST /webhooks" or "200 OK".
	Line string `json:"line"`
	// Headers are "Name: value" lines, in order.
	Headers []string `json:"headers,omitempty"`
	Body    string   `json:"body,omitempty"`
	// Size is the whole body's length in bytes, of which Body may be only the start.
	Size int `json:"size,omitempty"`
}

// StepKind says who acted in a step of a scenario.
type StepKind string

// The kinds of step.
const (
	Delivery StepKind = "delivery" // the harness called the target
	Call     StepKind = "call"     // the target called the scripted server
	Control  StepKind = "control"  // the harness ran one of the user's controls
	Process  StepKind = "process"  // a kill, a stop, a start or a paused service
	Note     StepKind = "note"
)

// Step is one line of a scenario's timeline.
type Step struct {
	// At is in seconds since the scenario began.
	At   float64  `json:"at"`
	Kind StepKind `json:"kind"`
	Text string   `json:"text"`
}

// Retries sets the gaps seen between attempts beside the declared ones, all in seconds.
type Retries struct {
	Declared []float64 `json:"declared,omitempty"`
	// Seen holds one list of gaps for each event.
	Seen   [][]float64 `json:"seen"`
	Jitter bool        `json:"jitter,omitempty"`
}
