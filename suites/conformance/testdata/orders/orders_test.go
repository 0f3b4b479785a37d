package orders_test

import (
	"io"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/suites/conformance"
)

// orders is a small app. With $DEFECT set it forgets to deduplicate.
type orders struct {
	mu     sync.Mutex
	placed map[string]int
}

func (o *orders) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	verifier, _ := signature.NewVerifier(provider.MustLoad("stripe").Signature, "whsec_example")
	body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if verifier.Verify(&signature.Request{Headers: signature.HeadersFrom(r.Header), Body: body}, time.Now()) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if id := gjson.GetBytes(body, "id").Str; o.placed[id] == 0 || os.Getenv("DEFECT") != "" {
		o.placed[id]++
	}
}

func (o *orders) count(eventID string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.placed[eventID]
}

func app() conformance.Receiver {
	app := &orders{placed: map[string]int{}}
	return conformance.Receiver{Handler: app, Provider: "stripe", Secret: "whsec_example", Effects: app.count}
}

func TestWebhooks(t *testing.T) { app().Test(t) }
