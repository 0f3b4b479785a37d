package control_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/control"
)

// BenchmarkCount has each kind of control count a list, and one of ten times the length.
func BenchmarkCount(b *testing.B) {
	for _, items := range []int{500, 5000} {
		g, dir := NewWithT(b), b.TempDir()
		list := `{"data":{"dead":[` + strings.Repeat(`{"id":"evt_0123456789"},`, items-1) + `{"id":"last"}]}}`
		g.Expect(os.WriteFile(filepath.Join(dir, "list.json"), []byte(list), 0o600)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "app.db"), nil, 0o600)).To(Succeed())
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, list) }))
		b.Cleanup(server.Close)
		for kind, settings := range map[string]string{
			"command": `{command: cat list.json, path: data.dead}`,
			"http":    `{http: {url: "` + server.URL + `", path: data.dead}}`,
			"graphql": `{graphql: {url: "` + server.URL + `", query: "{ dead { id } }", path: data.dead}}`,
			"sql": fmt.Sprintf(`{sql: {dsn: "sqlite:app.db", query: "with recursive n(i) as `+
				`(select 1 union all select i + 1 from n where i < %d) select i, 'evt' as id from n"}}`, items),
		} {
			b.Run(fmt.Sprintf("%s/items=%d", kind, items), func(b *testing.B) {
				g := NewWithT(b)
				counter, err := load(dir, settings, control.Options{})
				g.Expect(err).NotTo(HaveOccurred())
				defer counter.Close()
				b.ReportAllocs()
				for b.Loop() {
					g.Expect(counter.Count(b.Context(), control.Values{})).To(Equal(items))
				}
			})
		}
	}
}
