package service_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/hookgauge/hookgauge/harness/property"
	"github.com/hookgauge/hookgauge/reference/service"
)

// A body that is taken for JSON by mistake could add fields or lines of its own.
func TestAPayloadIsWhatTheStandardLibraryTakesForJSON(t *testing.T) {
	token := rapid.SampledFrom([]string{
		"{", "}", "[", "]", `"a":`, `"`, ",", " ", "\n", "\x00", `\`, `\u00e9`, `\u0`, "é<\u2028", "1", "0", "-", ".", "e", "null", "tru",
	})
	var wrong []string
	valid := 0
	property.Check(1, 20_000, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOfN(token, 0, 6).Draw(t, "tokens"), "")
		body = strings.Replace(rapid.SampledFrom([]string{"@", "[@]", `{"a":@}`, `"@"`}).Draw(t, "place"), "@", body, 1)
		line := string(service.WithPayload([]byte(`{"id":"e"}`), []byte(body)))
		var compact bytes.Buffer
		var text struct {
			Body string `json:"payload_text"`
		}
		right := json.Unmarshal([]byte(line), &text) == nil && text.Body == body
		if json.Compact(&compact, []byte(body)) == nil {
			valid++
			right = line == `{"id":"e","payload":`+compact.String()+"}"
		}
		if !right || strings.Contains(line, "\n") {
			wrong = append(wrong, line)
		}
	})
	g := NewWithT(t)
	g.Expect(wrong).To(BeEmpty())
	g.Expect(valid).To(BeNumerically(">", 1000))
}

func TestAPayloadThatIsNestedTooDeeplyIsText(t *testing.T) {
	body := strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20)
	line := service.WithPayload([]byte(`{"id":"e"}`), []byte(body))
	NewWithT(t).Expect(string(line[:30])).To(HavePrefix(`{"id":"e","payload_text":"[[[`))
}
