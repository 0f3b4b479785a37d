package certificate

import (
	"fmt"
	"html"
)

// Badge is an SVG image that names the role and the tier, and says that the result is self-attested.
func (c Claim) Badge() []byte {
	const (
		letter  = 6 // textLength fits the text to this width, whatever font the reader has
		padding = 8
	)
	label, value := "hookgauge "+string(c.Role), string(c.Tier)+" tier, self-attested"
	left, right := letter*len(label)+2*padding, letter*len(value)+2*padding
	label, value = html.EscapeString(label), html.EscapeString(value)
	text := func(content string, from, width int) string {
		return fmt.Sprintf(`<text x="%d" y="14" textLength="%d">%s</text>`, from+padding, width-2*padding, content)
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s">
<title>%[2]s</title>
<clipPath id="round"><rect width="%[1]d" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="%[1]d" height="20" fill="#17753f"/><rect width="%[3]d" height="20" fill="#3d434b"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">%[4]s%[5]s</g>
</svg>
`, left+right, label+": "+value, left, text(label, 0, left), text(value, left, right))
}
