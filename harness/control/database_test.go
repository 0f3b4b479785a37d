package control

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
)

func TestMySQL(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PASSWORD", "p@ss:word")
	for _, dsn := range []config.Template{
		"mysql://app:${PASSWORD}@db:3307/shop?tls=true",
		"mysql+pymysql://app:p%40ss%3Aword@db:3307/shop",
		"app:${PASSWORD}@tcp(db:3307)/shop",
	} {
		database, err := parseDSN(dsn, Values{}, config.Origin{})
		g.Expect(database.engine, err).To(Equal(mysqlEngine))
		settings, err := mysqlSettings(database.address)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]string{settings.User, settings.Passwd, settings.Addr, settings.DBName}).To(Equal([]string{"app", "p@ss:word", "db:3307", "shop"}))
	}
	g.Expect(bind("select ${HOOKGAUGE_TEXT}, '${HOOKGAUGE_TEXT}%'", Values{Text: "'"}, mysqlEngine)).
		To(Equal(statement{text: "select ?, ?", args: []any{"'", "'%"}}))
}
