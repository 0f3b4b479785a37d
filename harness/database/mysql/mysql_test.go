package mysql

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestBothSpellingsOfADSN(t *testing.T) {
	g := NewWithT(t)
	for _, dsn := range []string{"mysql://app:p%40ss%3Aword@db:3307/shop?tls=true", "app:p@ss:word@tcp(db:3307)/shop"} {
		settings, err := parse(dsn)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]string{settings.User, settings.Passwd, settings.Addr, settings.DBName}).To(Equal([]string{"app", "p@ss:word", "db:3307", "shop"}))
	}
}

func TestAFrameworksOptionsStayOffTheServer(t *testing.T) {
	NewWithT(t).Expect(parse("mysql://app@db/shop?pool=5&reconnect=true&ssl-mode=VERIFY_IDENTITY")).
		To(And(HaveField("Params", BeEmpty()), HaveField("TLSConfig", "true")))
}
