package mask

import "github.com/hookgauge/hookgauge/reports"

// Report masks, in place, every part of a report that can hold text from the user or the target.
func (m *Masker) Report(report *reports.Report) {
	m.each(&report.Reason, &report.Target, &report.Command)
	m.lines(report.Notes)
	m.lines(report.Gaps)
	for i := range report.Results {
		result := &report.Results[i]
		m.each(&result.Message, &result.Repeat, &result.Logs)
		for i := range result.Timeline {
			m.each(&result.Timeline[i].Text)
		}
		if exchange := result.Exchange; exchange != nil {
			m.each(&exchange.Error)
			m.message(&exchange.Request)
			m.message(exchange.Response)
		}
	}
}

func (m *Masker) message(message *reports.Message) {
	if message != nil {
		m.each(&message.Line, &message.Body)
		m.lines(message.Headers)
	}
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
