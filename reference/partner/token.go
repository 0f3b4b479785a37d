package partner

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/oauth2"
)

// ErrNoToken matches the error of a call for which [Config.Token] failed.
var ErrNoToken = errors.New("partner: no token")

// authorized makes an attempt with the current token, and after a 401 one more with a new token.
func (t *Transport) authorized(request *http.Request) (*http.Response, error) {
	if t.config.Token == nil || redirectedElsewhere(request) {
		return t.attempt(request)
	}
	var refused *oauth2.Token
	for {
		token, err := t.tokenOtherThan(request.Context(), refused)
		if err != nil {
			return nil, abandon(request, fmt.Errorf("%w: %w", ErrNoToken, err))
		}
		bearing := request.Clone(request.Context())
		token.SetAuthHeader(bearing)
		response, err := t.attempt(bearing)
		if err != nil || response.StatusCode != http.StatusUnauthorized || refused != nil {
			return response, err
		}
		again, rewound := rewind(request)
		if !rewound {
			return response, nil
		}
		discard(response)
		request, refused = again, token
	}
}

// tokenOtherThan fetches a token only if no other call has replaced the refused one meanwhile.
func (t *Transport) tokenOtherThan(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	if err := t.refreshing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.refreshing.Release(1)
	if t.token.Valid() && t.token != refused {
		return t.token, nil
	}
	// A refresh that its caller cut short could spend a single-use refresh token and lose the next one.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.config.Timeout)
	defer cancel()
	token, err := t.config.Token(ctx)
	if err == nil {
		t.token = token
	}
	return token, err
}

// redirectedElsewhere reports whether a redirect has led away from the origin that the token is for.
func redirectedElsewhere(request *http.Request) bool {
	first := request
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	return first.URL.Scheme != request.URL.Scheme || first.URL.Host != request.URL.Host
}
