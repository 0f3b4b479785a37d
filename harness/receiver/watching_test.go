package receiver

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/tap"
)

func TestOnlyAServerThatIsNoDatabaseGoesUnread(t *testing.T) {
	tap.Register(tap.Protocol{Name: "a queue"}, "queue")
	for address, unread := range map[string]bool{
		"redis://localhost": true, "valkeys://localhost": true, "queue://localhost": true,
		"redis-shop.db": false, "redistribution/app.sqlite": false, "postgres://localhost/app": false, "mongodb://localhost": false,
	} {
		NewWithT(t).Expect(hasNoRows(address)).To(Equal(unread), address)
	}
}
