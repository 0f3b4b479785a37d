package postgres

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFrameworksOptionsStayOffTheServer(t *testing.T) {
	NewWithT(t).Expect(parse("postgres://app@db/shop?schema=billing&pool=5&pgbouncer=true&connection_limit=1")).
		To(HaveField("RuntimeParams", And(
			HaveKeyWithValue("search_path", `"billing",public`), Not(HaveKey(BeElementOf("schema", "pool", "pgbouncer", "connection_limit"))))))
}
