package retryafter_test

import (
	"fmt"
	"net/http"
	"time"

	"github.com/hookgauge/hookgauge/reference/retryafter"
)

func ExampleWait() {
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	for _, value := range []string{"3", "Tue, 01 Jan 2030 00:01:00 GMT", "Mon, 01 Jan 2029 00:00:00 GMT", "-1", "soon", "99999999999999999999"} {
		fmt.Println(retryafter.Wait(http.Header{"Retry-After": {value}}, now))
	}
	// Output:
	// 3s
	// 1m0s
	// 0s
	// 0s
	// 0s
	// 1193046h28m15s
}
