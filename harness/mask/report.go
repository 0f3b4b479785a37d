package mask

import (
	"strings"

	"github.com/hookgauge/hookgauge/reports"
)

// shown is how much of a body or a header line a report keeps, in bytes.
const shown = 2000

// Report masks, in place, every part of a report that can hold text from the user or the target,
// and cuts its exchanges to a size that people read.
func (m *Masker) Report(report *reports.Report) {
	m.each(&report.Reason, &report.Target)
	report.Command = m.Command(report.Command)
	m.lines(report.Notes)
	m.lines(report.Gaps)
	for i := range report.Results {
		result := &report.Results[i]
		m.each(&result.Message, &result.Logs)
		result.Repeat = m.Command(result.Repeat)
		for i := range result.Timeline {
			m.each(&result.Timeline[i].Text)
		}
		if exchange := result.Exchange; exchange != nil {
			m.each(&exchange.Error)
			m.Message(&exchange.Request)
			m.Message(exchange.Response)
		}
	}
}

// Message masks a request or an answer in place, and cuts it to a size that people read.
func (m *Masker) Message(message *reports.Message) {
	if message == nil {
		return
	}
	message.Line, message.Body = m.Excerpt(message.Line, shown), m.Excerpt(message.Body, shown)
	for i, line := range message.Headers {
		message.Headers[i] = m.Excerpt(line, shown)
	}
}

// Excerpt masks text and keeps about limit bytes of its start. It masks first, since a secret that is
// cut in two may no longer be found.
func (m *Masker) Excerpt(text string, limit int) string {
	const margin = 1024
	masked := m.Text(text[:min(len(text), limit+margin)])
	if len(masked) <= limit && len(text) <= limit+margin {
		return masked
	}
	kept := max(0, min(limit, len(masked)-window))
	return strings.ToValidUTF8(masked[:kept], "") + "…"
}

func (m *Masker) lines(lines []string) {
	for i := range lines {
		m.each(&lines[i])
	}
}

func (m *Masker) each(texts ...*string) {
	for _, text := range texts {
		*text = m.Text(*text)
	}
}
