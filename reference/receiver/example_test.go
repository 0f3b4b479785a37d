package receiver_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/receiver"
	"github.com/hookgauge/hookgauge/reference/signature"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "receiver")
	defer os.RemoveAll(dir)
	db, err := queue.Open(ctx, filepath.Join(dir, "events.db"))
	if err != nil {
		panic(err)
	}
	defer db.Close()

	stripe := provider.MustLoad("stripe")
	webhooks, err := receiver.New(db, receiver.Config{
		Provider: stripe,
		Secrets:  []string{"whsec_example"},
		Handle: func(_ context.Context, event receiver.Event) error {
			fmt.Println(event.ID, event.Type)
			return nil
		},
	})
	if err != nil {
		panic(err)
	}

	// Stripe delivers one event twice.
	delivery := &signature.Request{Body: []byte(`{"id":"evt_1","type":"invoice.paid"}`)}
	signer, _ := signature.NewSigner(stripe.Signature, "whsec_example")
	_ = signer.Sign(delivery, time.Now())
	for range 2 {
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/webhooks", bytes.NewReader(delivery.Body))
		request.Header = delivery.Headers.HTTP()
		webhooks.ServeHTTP(httptest.NewRecorder(), request)
	}
	if err := webhooks.Shutdown(ctx); err != nil {
		panic(err)
	}
	// Output: evt_1 invoice.paid
}
