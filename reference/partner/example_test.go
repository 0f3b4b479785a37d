package partner_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/reference/partner"
)

func Example() {
	var calls atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println("the API got the key", r.Header.Get(partner.KeyHeader))
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusGatewayTimeout)
		}
	}))
	defer api.Close()

	transport, err := partner.New(partner.Config{First: 10 * time.Millisecond, Rate: 20, Cache: partner.MemoryCache(1000)})
	if err != nil {
		log.Panic(err)
	}
	client := &http.Client{Transport: transport}

	request, _ := http.NewRequest(http.MethodPost, api.URL+"/charges", strings.NewReader(`{"amount": 100}`))
	request.Header.Set(partner.KeyHeader, "evt_1/charge")
	response, err := client.Do(request)
	if err != nil {
		log.Panic(err)
	}
	defer response.Body.Close()
	fmt.Println(response.Status)
	// Output:
	// the API got the key evt_1/charge
	// the API got the key evt_1/charge
	// 200 OK
}
