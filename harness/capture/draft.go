package capture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// ExampleURL stands in where a request needs a URL and goes nowhere.
const ExampleURL = "https://app.example.com/webhooks"

// Draft is a request to sign.
type Draft struct {
	Provider *provider.Provider
	Secret   string
	At       time.Time
	// URL may be empty if the scheme does not sign it.
	URL string
	// ID is the event id; by default the one in Body, or a fresh one.
	ID string
	// Body is signed as it is. Nil means a fresh sample event.
	Body []byte
	// Headers are "Name: value" lines that replace or add to the provider's.
	Headers []string
}

// Sign returns the signed request.
func (d Draft) Sign() (*signature.Request, error) {
	p := d.Provider
	signer, err := signature.NewSigner(p.Signature, d.Secret)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	traits := signer.Scheme().Traits()
	event, err := d.event()
	switch {
	case err != nil:
		return nil, err
	case traits.SignsURL && d.URL == "":
		return nil, fmt.Errorf("%s signs the URL: give --url", p.Title)
	case traits.InBody && !json.Valid(event.Body):
		return nil, fmt.Errorf("%s signs inside the body, which must be JSON", p.Title)
	case !httpguts.ValidHeaderFieldValue(event.ID):
		return nil, errors.New("the event id holds a control character")
	}
	request := event.Request(cmp.Or(d.URL, ExampleURL), 1)
	if d.Body != nil && !traits.InBody {
		request.Body = d.Body
	}
	if err := SetHeaders(&request.Headers, d.Headers); err != nil {
		return nil, err
	}
	if err := signer.Sign(request, d.At); err != nil {
		return nil, err
	}
	if err := signer.Verifier().Verify(request, d.At); err != nil {
		return nil, fmt.Errorf("the body is not of a shape that %s signs: %w", p.Title, err)
	}
	return request, nil
}

func (d Draft) event() (*provider.Event, error) {
	p := d.Provider
	if d.Body == nil {
		template, err := p.Template(nil)
		if err != nil {
			return nil, err
		}
		return template.With(cmp.Or(d.ID, p.NewEventID()), template.NewObjectID(), d.At), nil
	}
	own, _ := p.Wrap("", d.Body).Get(provider.Field{Path: p.Event.ID.Path})
	event := p.Wrap(cmp.Or(d.ID, own, p.NewEventID()), d.Body)
	if event.IsForm() && json.Valid(d.Body) {
		event.Headers.Set("Content-Type", "application/json")
	}
	return event, nil
}

// SetHeaders puts "Name: value" lines over headers.
func SetHeaders(headers *signature.Headers, lines []string) error {
	for i, line := range lines {
		header, err := ParseHeader(line)
		if err != nil {
			return fmt.Errorf("--header number %d is %w", i+1, err)
		}
		headers.Set(header.Name, header.Value)
	}
	return nil
}

// HeaderLines returns the headers of the signed request, if they are all that a caller lacks.
func (d Draft) HeaderLines(signed *signature.Request) ([]byte, error) {
	if d.Body == nil || !bytes.Equal(signed.Body, d.Body) || d.URL != "" && signed.URL != d.URL {
		return nil, errors.New("the headers are no use alone, since the body or the URL was made or changed in signing")
	}
	return appendHeaders(nil, signed.Headers, "\n"), nil
}

func appendHeaders(text []byte, headers signature.Headers, lineEnd string) []byte {
	for _, header := range headers {
		text = append(text, header.Name+": "+header.Value+lineEnd...)
	}
	return text
}
