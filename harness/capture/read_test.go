package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/capture"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

func eventsOf(name string, files map[string]string) ([]capture.Event, error) {
	folder := fstest.MapFS{}
	for path, text := range files {
		folder[path] = &fstest.MapFile{Data: []byte(text)}
	}
	saved, err := capture.ReadFS(folder, ".")
	if err != nil {
		return nil, err
	}
	return capture.Events(provider.MustLoad(name), saved, "")
}

func TestEveryFormOfARequestGivesTheSameEvent(t *testing.T) {
	const body, quoted = `{"ref":"it's"}`, `"{\"ref\":\"it's\"}"`
	const head = "X-GitHub-Event: push\nX-GitHub-Delivery: 1\nX-Hub-Signature-256: sha256=00\nAuthorization: Bearer x\n\n"
	const list = `[{"name":":path","value":"/"},{"name":"X-GitHub-Event","value":"push"},{"name":"X-Hub-Signature-256","value":"sha256=00"}]`
	for name, text := range map[string]string{
		"raw.http":    "POST /hooks HTTP/1.1\nHost: a.example\n" + head + body,
		"headers.txt": head + body,
		"editor.http": "@kind = push\n\n### health\nGET {{host}}/health\n\n### a push\n# why\nPOST {{host}}/hooks\nX-GitHub-Event: {{kind}}\n\n" + body + "\n\n",
		"parsed.json": `{"headers": {"X-GitHub-Event": ["push"], "host": "a"}, "body": { "ref": "it's" }}`,
		"text.json":   `[{"headers": [["X-GitHub-Event", "push"]], "body": ` + quoted + `}]`,
		"lambda.json": `{"headers": {"X-GitHub-Event": "push"}, "isBase64Encoded": true, "body": "eyJyZWYiOiJpdCdzIn0="}`,
		"log.json":    `{"id": 1, "request": {"headers": {"X-GitHub-Event": "push"}, "payload": ` + body + `}, "response": {}}`,
		"form.http":   "POST / HTTP/1.1\n" + head + "payload=%7B%22ref%22%3A%22it's%22%7D",
		"chrome.curl": "curl 'http://a/hooks' \\\r\n  -H 'X-GitHub-Event: push' \\\r\n  --data-raw $'{\"ref\":\"it\\'s\"}'\r\n",
		"by-hand.sh":  "#!/bin/sh\ncurl -s -XPOST \"$URL\" -H \"X-Hub-Signature: $(sign)\" -HX-GitHub-Event:push -d '{\"ref\":\"it'\\''s\"}' | jq",
		"browser.har": `{"log": {"version": "1.2", "entries": [{"request": {"method": "GET", "headers": []}, "response": {}},
			{"request": {"method": "POST", "headers": [], "postData": {"text": "{}"}}, "response": {}},
			{"request": {"method": "POST", "headers": ` + list + `, "postData": {"text": ` + quoted + `}}, "response": {}}]}}`,
	} {
		for _, saved := range []string{text, strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)} {
			g, event := NewWithT(t), And(HaveField("Body", BeEquivalentTo(body)), HaveField("Headers", signature.Headers{{Name: "X-GitHub-Event", Value: "push"}}))
			g.Expect(eventsOf("github", map[string]string{name: saved, "notes.txt": "see the wiki"})).To(HaveExactElements(event), name)
			if name != "editor.http" { // of whose two requests neither is signed
				g.Expect(capture.Parse([]byte(saved))).To(HaveField("Headers", ContainElement(HaveField("Value", "push"))), name)
			}
		}
	}
}

func TestABodyAloneKeepsItsType(t *testing.T) {
	for _, c := range []struct{ provider, file, body, want string }{
		{"github", "a.json", `{"pusher":{},"sender":{}}`, "push"},
		{"github", "a.json", `{"issue":{},"comment":{},"sender":{}}`, "issue_comment"},
		{"github", "repository/renamed.json", `{"action":"renamed","sender":{}}`, "repository"},
		{"shopify", "2-orders_paid.json", `{"id":${HOOKGAUGE_OBJECT_ID}}`, "orders/paid"},
		{"shopify", "draft_orders/update.json", `{"id":1}`, "draft_orders/update"},
		{"shopify", "a.json", `{"order_id":1,"refund_line_items":[]}`, "refunds/create"},
		{"gitlab", "a.json", `{"object_kind":"build"}`, "Job Hook"},
		{"linear", "a.json", `{"type":"Comment"}`, "Comment"},
	} {
		NewWithT(t).Expect(eventsOf(c.provider, map[string]string{c.file: c.body})).To(HaveExactElements(
			And(HaveField("Body", BeEquivalentTo(c.body)), HaveField("Headers", HaveExactElements(HaveField("Value", c.want))))), c.want)
	}
}

func TestAFolderIsReadWithItsSubfolders(t *testing.T) {
	files := map[string]string{"z.json": `{}`, "a/lines.jsonl": "{\"n\":1}\n{\"n\":2}\n", ".git/x.json": "no", "README.md": "no"}
	for i := range 200 {
		files[fmt.Sprintf("b/c/%d.json", i)] = `{"type":"mail","headers":{"to":"a"},"body":"Hello"}`
	}
	g := NewWithT(t)
	events, err := eventsOf("generic", files)
	g.Expect(events, err).To(HaveLen(203))
	g.Expect(events[:4]).To(HaveExactElements(HaveField("Name", "z.json"), HaveField("Name", "a/lines.jsonl#1"),
		HaveField("Body", BeEquivalentTo(`{"n":2}`)), HaveField("Body", ContainSubstring(`"type":"mail"`))))
}

func TestWhatIsNoEventIsRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct{ provider, text, cause string }{
		{"generic", " \n", "is empty"},
		{"generic", "{\n,}", "line 2"},
		{"generic", `{"openapi":"3.1.0","info":{}}`, "API description"},
		{"generic", "openapi: 3.1.0\ninfo:\n  title: a\n", "API description"},
		{"generic", `{"$schema":"https://json-schema.org/draft/2020-12/schema"}`, "JSON Schema"},
		{"generic", `{"fixtures":[{"path":"/v1/charges","method":"post"}]}`, "Stripe CLI fixture"},
		{"generic", `{"log":{"version":"1.2","entries":[]}}`, "no request with a body"},
		{"generic", "curl -d @event.json http://a", `the file "event.json"`},
		{"generic", "curl -d '{", "not a whole curl command"},
		{"generic", "curl http://a", "no body"},
		{"generic", "<html>", "HTML"},
		{"generic", strings.Repeat("[", 9000), "limit of 100 levels"},
		{"generic", strings.Repeat("{}\n", 1001), "limit of 1000 events"},
		{"stripe", `{"id":"in_1","object":"invoice"}`, "without the event around it"},
		{"shopify", `{"id":1,"variants":[]}`, "X-Shopify-Topic: TYPE"},
	} {
		_, err := eventsOf(c.provider, map[string]string{"x.json": c.text})
		NewWithT(t).Expect(err).To(
			MatchError(And(HavePrefix("x.json "), ContainSubstring(c.cause))))
	}
}
