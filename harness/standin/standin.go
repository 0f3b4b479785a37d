// Package standin answers a target's reads of the provider's API from the events of a play. An object is as the
// newest event that has happened shows it, whatever the order in which the events were delivered.
package standin

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hookgauge/hookgauge/reference/provider"
)

// Story is the events of one play, in their true order.
type Story struct {
	Bodies [][]byte
	// Happened says how many of them have happened. Nil means all.
	Happened func() int
	// Values are those of a built-in flow, such as its price, for what no event shows.
	Values map[string]string
}

// Request is a call to the API.
type Request struct {
	Method, Host string
	// URI is the path with its query.
	URI    string
	Header http.Header
	Body   []byte
}

// Answer is the API's answer, whose body is JSON.
type Answer struct {
	Status int
	Body   string
}

// dialect is one provider's API.
type dialect struct {
	hosts []string
	// answer is a pure function. It reports false for a call that is not one of the API's.
	answer func(call, history) (Answer, bool)
}

var dialects = map[string]dialect{
	"stripe":  {[]string{"api.stripe.com"}, answerStripe},
	"paddle":  {[]string{"api.paddle.com", "sandbox-api.paddle.com"}, answerPaddle},
	"clerk":   {[]string{"api.clerk.com"}, answerClerk},
	"github":  {[]string{"api.github.com"}, answerGitHub},
	"shopify": {[]string{"example.myshopify.com"}, answerShopify},
	"twilio":  {[]string{"api.twilio.com"}, answerTwilio},
}

func dialectOf(p *provider.Provider) dialect {
	if own, known := dialects[p.Name]; known {
		return own
	}
	return dialects[p.Extends]
}

// Hosts are the names of a provider's API, if there is a stand-in for it.
func Hosts(p *provider.Provider) []string { return slices.Clone(dialectOf(p).hosts) }

const (
	// maxStories is how many are kept for one id. An id that more of them share, such as a price's, means the same in each.
	maxStories = 16
	// maxBody leaves out the padded events that test a size limit.
	maxBody = 1 << 20
	// maxIDs bounds the memory of a load run. The stories of up to twice as many ids are kept.
	maxIDs = 200_000
)

// API holds a run's stories by the ids in them. The zero value is empty, and it is safe for concurrent use.
type API struct {
	mu             sync.RWMutex
	stories, older map[string][]*story
	latest         *story
	bodies         archive
}

// story is a Story whose bodies are in the archive.
type story struct {
	Story
	kept
}

// token matches a mail address, or the part of an id that follows its prefix.
var token = regexp.MustCompile(`[\w.+-]+@[\w.-]+|[A-Za-z0-9]+`)

// tokens returns the words of text that could be ids: those with a digit, and those that follow an underscore
// and are no plain word.
func tokens(text string) (found []string) {
	// The search for an address goes to the end of a run from each of its words, so long runs are left out.
	const longestRun = 300
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.+-@", r)
	}) {
		if len(run) <= longestRun {
			found = append(found, tokensOfRun(run)...)
		}
	}
	return found
}

func tokensOfRun(text string) (found []string) {
	for _, at := range token.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		prefixed := at[0] > 0 && text[at[0]-1] == '_' && word != strings.ToLower(word)
		if len(word) <= 100 && (prefixed || strings.ContainsAny(word, "0123456789@")) {
			found = append(found, word)
		}
	}
	return found
}

// Add makes a story's objects readable. It does nothing for a provider that has no stand-in.
func (a *API) Add(p *provider.Provider, told Story) {
	if dialectOf(p).answer == nil {
		return
	}
	words := map[string]bool{}
	for _, body := range told.Bodies {
		for _, word := range tokens(string(body[:min(len(body), maxBody)])) {
			words[word] = true
		}
	}
	added := &story{Story{Happened: told.Happened, Values: told.Values}, a.bodies.keep(told.Bodies)}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stories == nil || len(a.stories) > maxIDs {
		a.stories, a.older = map[string][]*story{}, a.stories
	}
	a.latest = added
	for word := range words {
		known := a.stories[word]
		a.stories[strings.Clone(word)] = append(known[max(0, len(known)-maxStories+1):], added)
	}
}

// about returns the stories of the rarest id in text.
func (a *API) about(text string) (stories []*story) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	for _, word := range tokens(text) {
		// Short words are mostly limits, versions and indexes.
		if found := slices.Concat(a.older[word], a.stories[word]); len(word) > 3 && len(found) > 0 && (stories == nil || len(found) < len(stories)) {
			stories = found
		}
	}
	return stories
}

// call is a request, taken apart.
type call struct {
	Request
	path []string
	// form holds the query, and the fields of a form body.
	form url.Values
	// addressed says that the call is surely meant for the provider.
	addressed bool
}

func (c call) reads() bool { return c.Method == http.MethodGet }

// Answer answers a call as p would. It reports false for a call that is not one of p's API.
func (a *API) Answer(p *provider.Provider, request Request) (Answer, bool) {
	d := dialectOf(p)
	address, err := url.ParseRequestURI(request.URI)
	if d.answer == nil || err != nil {
		return Answer{}, false
	}
	host, _, _ := strings.Cut(strings.ToLower(cmp.Or(request.Header.Get("X-Forwarded-Host"), request.Host)), ":")
	c := call{Request: request, path: strings.Split(strings.Trim(address.Path, "/"), "/"), form: address.Query(), addressed: slices.Contains(d.hosts, host)}
	if len(request.Body) <= maxBody && strings.Contains(request.Header.Get("Content-Type"), "urlencoded") {
		fields, _ := url.ParseQuery(string(request.Body)) // keeps the fields that it can read
		maps.Copy(c.form, fields)
	}
	words := []string{address.Path}
	for _, values := range c.form {
		words = append(words, values...)
	}
	slices.Sort(words[1:])
	stories := a.about(strings.Join(words, " "))
	past := historyOf(p, a.bodies.read(stories))
	a.mu.RLock()
	if a.latest != nil && len(stories) == 0 {
		past.values = a.latest.Values
	}
	a.mu.RUnlock()
	return d.answer(c, past)
}
