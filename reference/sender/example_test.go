package sender_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/sender"
)

func Example() {
	customer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println("delivered", r.Header.Get("Webhook-Id"))
	}))
	defer customer.Close()

	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "sender")
	defer os.RemoveAll(dir)
	db, err := queue.Open(ctx, filepath.Join(dir, "deliveries.db"))
	if err != nil {
		panic(err)
	}
	defer db.Close()

	webhooks, err := sender.New(ctx, db, sender.Config{AllowPrivate: true}) // the customer is on loopback
	if err != nil {
		panic(err)
	}
	if _, err := webhooks.AddEndpoint(ctx, sender.Subscription{URL: customer.URL}, ""); err != nil {
		panic(err)
	}
	if _, err := webhooks.Publish(ctx, sender.Event{ID: "evt_1", Type: "invoice.paid", Data: []byte(`{"invoice":7}`)}); err != nil {
		panic(err)
	}
	if err := webhooks.Shutdown(ctx); err != nil {
		panic(err)
	}
	// Output: delivered evt_1
}
