package sender

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/hookgauge/hookgauge/reference/queue"
)

// An id is signed between dots, so it must hold none.
const idPunctuation, typePunctuation = "_-", "_-.:/"

// Event is something to tell endpoints of. It needs either Data or Payload.
type Event struct {
	// ID makes publishing safe to repeat: an endpoint gets one event for each ID.
	// If it is empty, one is made.
	ID string
	// Endpoint is the one endpoint to send to. If it is empty, the event goes to
	// every enabled endpoint that subscribes to its Type.
	Endpoint string
	// Type is a name such as "invoice.paid". It defaults to "event".
	Type string
	// Data is JSON, which is sent as {"id":…,"type":…,"timestamp":…,"data":Data}.
	Data json.RawMessage
	// Payload is JSON that is sent as the whole body, byte for byte.
	Payload json.RawMessage
}

// Receipt says what became of a published event.
type Receipt struct {
	ID string `json:"id"`
	// Deliveries counts those that were stored, repeats of an ID left out.
	Deliveries int `json:"deliveries"`
}

// Publish stores one delivery for each of the event's endpoints, all or none.
func (s *Sender) Publish(ctx context.Context, event Event) (Receipt, error) {
	repeatable := event.ID != ""
	if !repeatable {
		event.ID = newID("evt_")
	}
	event.Type = cmp.Or(event.Type, "event")
	body, err := event.body()
	if err != nil {
		return Receipt{}, err
	}
	audience, err := s.audience(ctx, event)
	if err != nil {
		return Receipt{}, err
	}
	jobs := make([]queue.Job, len(audience))
	for i, endpoint := range audience {
		jobs[i] = queue.Job{ID: event.ID, Key: endpoint.ID, Meta: []byte(event.Type), Body: body}
		if repeatable {
			jobs[i].Dedup = []string{endpoint.ID + " " + event.ID}
		}
	}
	stored, err := s.queue.Enqueue(ctx, jobs...)
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{event.ID, stored}, nil
}

func (s *Sender) audience(ctx context.Context, event Event) ([]*record, error) {
	if event.Endpoint != "" {
		r, err := s.endpoints.recent(ctx, event.Endpoint)
		return []*record{r}, err
	}
	all, err := s.endpoints.all(ctx)
	return slices.DeleteFunc(all, func(r *record) bool {
		return r.Disabled != "" || len(r.Types) > 0 && !slices.Contains(r.Types, event.Type)
	}), err
}

func (e Event) body() ([]byte, error) {
	errNotJSON := errors.New("want JSON in UTF-8")
	switch {
	case !isName(e.ID, idPunctuation):
		return nil, &InvalidError{"id", nameRule(idPunctuation)}
	case !isName(e.Type, typePunctuation):
		return nil, &InvalidError{"type", nameRule(typePunctuation)}
	case (e.Data == nil) == (e.Payload == nil):
		return nil, &InvalidError{"data", errors.New("want either data or payload")}
	case e.Payload != nil && (!utf8.Valid(e.Payload) || !json.Valid(e.Payload)):
		return nil, &InvalidError{"payload", errNotJSON}
	case e.Payload != nil:
		return bytes.Clone(e.Payload), nil
	}
	body := bytes.NewBuffer(make([]byte, 0, len(e.Data)+160))
	// The id and type are plain names, which need no escaping.
	fmt.Fprintf(body, `{"id":"%s","type":"%s","timestamp":"%s","data":`, e.ID, e.Type, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"))
	if !utf8.Valid(e.Data) || json.Compact(body, e.Data) != nil {
		return nil, &InvalidError{"data", errNotJSON}
	}
	return append(body.Bytes(), '}'), nil
}

// newID makes an id that sorts by time.
func newID(prefix string) string {
	id := uuid.Must(uuid.NewV7()) // fails only if crypto/rand does, which it never does
	return prefix + hex.EncodeToString(id[:])
}

const maxName = 128

func isName(text, punctuation string) bool {
	return text != "" && len(text) <= maxName && !strings.ContainsFunc(text, func(c rune) bool {
		return (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && !strings.ContainsRune(punctuation, c)
	})
}

func nameRule(punctuation string) error {
	return fmt.Errorf("want 1 to %d letters, digits and any of %s", maxName, punctuation)
}
