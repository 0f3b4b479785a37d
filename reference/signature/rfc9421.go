package signature

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"
)

// The fields of RFC 9421 (HTTP Message Signatures) and RFC 9530 (Digest Fields).
const (
	signatureField = "Signature"
	inputField     = "Signature-Input"
	digestField    = "Content-Digest"
)

func (f *form) signMessage(r *Request, created string, memory *scratch) error {
	if f.covers("content-digest") {
		sum := sha256.Sum256(r.Body)
		r.Headers.Set(digestField, "sha-256=:"+Base64.Encode(sum[:])+":")
	}
	var covered httpsfv.InnerList
	covered.Params = httpsfv.NewParams()
	for _, name := range f.Components {
		covered.Items = append(covered.Items, httpsfv.NewItem(name))
	}
	input, err := httpsfv.Marshal(httpsfv.List{covered})
	if err != nil {
		return fmt.Errorf("components: %w", err)
	}
	// Written by hand, because created may be a text that no structured field can hold.
	input += ";created=" + created + ";keyid=" + strconv.QuoteToASCII(f.KeyID) + `;alg="` + string(f.Algorithm) + `"`
	base, err := f.signatureBase(r, covered.Items, input)
	if err != nil {
		return err
	}
	entries, err := f.appendSignatures(nil, base, memory)
	r.Headers.Set(inputField, "sig1="+input)
	setMessageSignatures(r, entries)
	return err
}

// setMessageSignatures writes entries under the labels sig1, sig2 and so on, all with the first input.
func setMessageSignatures(r *Request, entries []Entry) {
	_, input, _ := strings.Cut(r.Headers.Get(inputField), "=")
	input, _, _ = strings.Cut(input, ", sig2=")
	inputs, signatures := []string{"sig1=" + input}, []string{}
	for i, entry := range entries {
		label := "sig" + strconv.Itoa(i+1)
		signatures = append(signatures, label+"=:"+entry.Value+":")
		if i > 0 {
			inputs = append(inputs, label+"="+input)
		}
	}
	r.Headers.Set(inputField, strings.Join(inputs, ", "))
	r.Headers.Set(signatureField, strings.Join(signatures, ", "))
}

func messageSignatures(r *Request) []Entry {
	var entries []Entry
	for member := range strings.SplitSeq(strings.Join(r.Headers.Values(signatureField), ","), ",") {
		if _, value, ok := strings.Cut(member, "=:"); ok {
			value, _, _ = strings.Cut(value, ":")
			entries = append(entries, Entry{Value: value})
		}
	}
	return entries
}

func createdText(r *Request) (string, bool) {
	_, text, ok := strings.Cut(r.Headers.Get(inputField), ";created=")
	if end := strings.IndexAny(text, ";,"); end >= 0 {
		text = text[:end]
	}
	return text, ok
}

func setCreated(r *Request, parameter string) {
	input := r.Headers.Get(inputField)
	if old, ok := createdText(r); ok {
		r.Headers.Set(inputField, strings.ReplaceAll(input, ";created="+old, parameter))
	} else {
		r.Headers.Set(inputField, strings.ReplaceAll(input, ")", ")"+parameter))
	}
}

func dictionary(r *Request, field string) (*httpsfv.Dictionary, error) {
	members, err := httpsfv.UnmarshalDictionary(r.Headers.Values(field))
	switch {
	case r.Headers.Get(field) == "":
		return nil, fmt.Errorf("%w: no header %s", ErrMissing, field)
	case err != nil:
		return nil, fmt.Errorf("%w: header %s: %w", ErrMalformed, field, err)
	case len(members.Names()) > MaxSignatures:
		return nil, errTooMany
	}
	return members, nil
}

func byteSequence(members *httpsfv.Dictionary, name string) ([]byte, bool) {
	member, _ := members.Get(name)
	item, _ := member.(httpsfv.Item)
	value, ok := item.Value.([]byte)
	return value, ok
}

func (f *form) authenticateMessage(r *Request, memory *scratch) (validity, error) {
	signatures, err := dictionary(r, signatureField)
	if err != nil {
		return validity{}, err
	}
	inputs, err := dictionary(r, inputField)
	if err != nil {
		return validity{}, err
	}
	err = fmt.Errorf("%w: no label is in both %s and %s", ErrMalformed, signatureField, inputField)
	for _, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		input, isList := member.(httpsfv.InnerList)
		value, isBytes := byteSequence(signatures, label)
		if !isList || !isBytes {
			continue
		}
		var signed validity
		if signed, err = f.authenticateInput(r, input, value, memory); err == nil {
			return signed, nil
		}
	}
	return validity{}, err
}

func (f *form) authenticateInput(r *Request, input httpsfv.InnerList, value []byte, memory *scratch) (validity, error) {
	covers := func(name string) bool {
		return slices.ContainsFunc(input.Items, func(item httpsfv.Item) bool { return item.Value == name })
	}
	for _, name := range f.Require {
		if !covers(name) {
			return validity{}, fmt.Errorf("%w: it does not cover %s", ErrMalformed, name)
		}
	}
	if algorithm, ok := input.Params.Get("alg"); ok && algorithm != string(f.Algorithm) {
		return validity{}, fmt.Errorf("%w: alg is not %s", ErrMalformed, f.Algorithm)
	}
	signed := validity{f.Timestamp.Unit != "", f.timeParameter(input, "created"), f.timeParameter(input, "expires")}
	if signed.timed && signed.at.IsZero() {
		return signed, fmt.Errorf("%w: no whole number as created", ErrMissing)
	}
	parameters, err := httpsfv.Marshal(httpsfv.List{input})
	if err != nil {
		return signed, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	base, err := f.signatureBase(r, input.Items, parameters)
	switch {
	case err != nil:
		return signed, err
	case !f.matches(base, []string{f.Encoding.Encode(value)}, memory):
		return signed, ErrMismatch
	case covers("content-digest"):
		return signed, checkDigest(r)
	}
	return signed, nil
}

func (f *form) timeParameter(input httpsfv.InnerList, name string) time.Time {
	value, _ := input.Params.Get(name)
	number, ok := value.(int64)
	if !ok {
		return time.Time{}
	}
	at, _ := f.Timestamp.Unit.Parse(strconv.FormatInt(max(number, 0), 10))
	return at
}

func checkDigest(r *Request) error {
	digests, err := dictionary(r, digestField)
	if err != nil {
		return err
	}
	var sum []byte
	claimed, ok := byteSequence(digests, "sha-256")
	if ok {
		sum = new(sha256.Sum256(r.Body))[:]
	} else {
		claimed, _ = byteSequence(digests, "sha-512")
		sum = new(sha512.Sum512(r.Body))[:]
	}
	if !bytes.Equal(claimed, sum) {
		return fmt.Errorf("%w: %s is not the SHA-256 or SHA-512 of the body", ErrMismatch, digestField)
	}
	return nil
}

// maxComponents bounds the work for one unauthenticated signature.
const maxComponents = 64

// signatureBase builds the signed text of section 2.5.
func (f *form) signatureBase(r *Request, components []httpsfv.Item, parameters string) (content, error) {
	if f.rewrite != nil {
		r = r.Clone()
		f.rewrite(r)
	}
	target, err := url.Parse(r.URL)
	if err != nil || len(components) > maxComponents {
		return content{}, fmt.Errorf("%w: the URL cannot be parsed, or more than %d components are covered", ErrMalformed, maxComponents)
	}
	var base []byte
	var seen []string
	for _, component := range components {
		identifier, err := httpsfv.Marshal(component)
		value, ok := componentValue(r, target, component)
		if err != nil || !ok || slices.Contains(seen, identifier) {
			return content{}, fmt.Errorf("%w: component %.60s is absent, repeated or not supported", ErrMalformed, identifier)
		}
		seen = append(seen, identifier)
		base = append(base, identifier+": "+value+"\n"...)
	}
	return content{head: append(base, `"@signature-params": `+parameters...)}, nil
}

func componentValue(r *Request, target *url.URL, component httpsfv.Item) (string, bool) {
	name, _ := component.Value.(string)
	if !strings.HasPrefix(name, "@") {
		return fieldValue(r, name, component.Params)
	}
	path, _, _ := strings.Cut(target.RequestURI(), "?")
	switch name {
	case "@method":
		return r.Method, true
	case "@target-uri":
		return URLRules{}.signed(r.URL), true
	case "@authority":
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[target.Scheme]
		return strings.TrimSuffix(strings.ToLower(target.Host), defaultPort), true
	case "@scheme":
		return target.Scheme, true
	case "@request-target":
		return target.RequestURI(), true
	case "@path":
		return path, true
	case "@query":
		return "?" + target.RawQuery, true
	case "@query-param":
		parameter, _ := component.Params.Get("name")
		encoded, _ := parameter.(string)
		decoded, err := url.QueryUnescape(encoded)
		if values := target.Query()[decoded]; err == nil && len(values) == 1 {
			// The percent-encode set of the URL standard differs from Go's in these three.
			return strings.NewReplacer("+", "%20", "%2A", "*", "~", "%7E").Replace(url.QueryEscape(values[0])), true
		}
	}
	return "", false
}

// fieldValue returns a header as section 2.1 has it, with the parameter key or bs if given.
func fieldValue(r *Request, name string, parameters *httpsfv.Params) (string, bool) {
	lines := r.Headers.Values(name)
	for i, line := range lines {
		lines[i] = strings.Trim(line, " \t")
	}
	switch strings.Join(parameters.Names(), ";") {
	case "":
	case "bs":
		for i, line := range lines {
			lines[i] = ":" + Base64.Encode([]byte(line)) + ":"
		}
	case "key":
		parameter, _ := parameters.Get("key")
		key, _ := parameter.(string)
		members, err := httpsfv.UnmarshalDictionary(lines)
		if err != nil {
			return "", false
		}
		member, ok := members.Get(key)
		if !ok {
			return "", false
		}
		value, err := httpsfv.Marshal(httpsfv.List{member})
		return value, err == nil
	default:
		return "", false
	}
	return strings.Join(lines, ", "), len(lines) > 0 && name == strings.ToLower(name)
}
