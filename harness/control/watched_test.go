package control_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
)

func TestAWatchedServerHasItsUsualPortUnderEveryScheme(t *testing.T) {
	for scheme, port := range map[string]string{"postgis": "5432", "postgresql+psycopg": "5432", "trilogy": "3306", "rediss": "6379", "valkey": "6379"} {
		values := control.Values{Watch: map[string]config.Template{"STORE": config.Template(scheme + "://localhost/app")}}
		NewWithT(t).Expect(values.Lookup("HOOKGAUGE_WATCH_STORE_PORT")).To(Equal(port), scheme)
	}
}
