package provider_test

import (
	"fmt"
	"log"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
)

func ExampleProvider_Template() {
	stripe := provider.MustLoad("stripe")
	template, err := stripe.Template([]byte(`{"id": "evt_real", "created": 1, "data": {"object": {"id": "in_real"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	event := template.With("evt_1", "in_1", time.Unix(1767225600, 0))
	fmt.Println(string(event.Body))
	fmt.Println(stripe.Identify(event.Request("https://app.example.com/hooks", 1))[0].Key)
	// Output:
	// {"id": "evt_1", "created": 1767225600, "data": {"object": {"id": "in_1"}}}
	// evt_1
}
