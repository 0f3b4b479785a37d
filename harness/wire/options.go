package wire

import (
	"context"
	"io"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/internal/tunnel"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// SendOptions is how a request is put on the wire. The zero value is an ordinary request.
type SendOptions struct {
	// Timeout bounds the whole exchange, from the moment that its turn comes.
	Timeout time.Duration
	// OnTurn, if set, is called when its turn comes.
	OnTurn func()
	// Chunked sends the body in chunks, with no Content-Length.
	Chunked bool
	// NoUserAgent leaves out the User-Agent that a request with none of its own would get.
	NoUserAgent bool
	// Respell changes every header name, such as to lower case.
	Respell func(name string) string
	// Pause, if set, is called in the middle of the body. Its context ends with the exchange.
	Pause func(ctx context.Context)
	// PauseAt, if set, chooses how many bytes of the body leave before that.
	PauseAt func(body []byte) int
	// Padding is how many spaces follow the body. They are streamed, so they cost no memory.
	Padding int64
}

// appendHead appends the request line and the header lines, and the empty line that ends them.
func (c *Client) appendHead(head []byte, request *signature.Request, options SendOptions) []byte {
	target := *c.url
	if _, query, _ := strings.Cut(request.URL, "?"); query != "" {
		target.RawQuery, _, _ = strings.Cut(query, "#")
	}
	headers := make(signature.Headers, 0, 16)
	for _, usual := range [...]signature.Header{{Name: "Host", Value: target.Host}, {Name: "User-Agent", Value: "hookgauge"}, {Name: "Accept", Value: "*/*"}} {
		if _, replaced := request.Headers.Lookup(usual.Name); !replaced && (usual.Name != "User-Agent" || !options.NoUserAgent) {
			headers = append(headers, usual)
		}
	}
	headers = append(headers, request.Headers...)
	if target.User != nil {
		headers.Set("Authorization", tunnel.Basic(target.User))
	}
	for _, header := range c.headers {
		headers.Set(header.Name, header.Value)
	}
	if options.Chunked {
		headers.Set("Transfer-Encoding", "chunked")
	} else {
		headers.Set("Content-Length", strconv.FormatInt(int64(len(request.Body))+options.Padding, 10))
	}

	head = append(head, request.Method+" "+strings.ReplaceAll(target.RequestURI(), " ", "%20")+" HTTP/1.1\r\n"...)
	for _, header := range headers {
		if options.Respell != nil {
			header.Name = options.Respell(header.Name)
		}
		start := len(head)
		head = append(append(append(head, header.Name...), ": "...), header.Value...)
		// A line break would start a header of its own.
		for i, char := range head[start:] {
			if char == '\r' || char == '\n' {
				head[start+i] = ' '
			}
		}
		head = append(head, "\r\n"...)
	}
	return append(head, "\r\n"...)
}

func (o SendOptions) write(ctx context.Context, conn io.Writer, start, body []byte) error {
	if !o.Chunked && o.Pause == nil && o.Padding == 0 {
		_, err := conn.Write(append(start, body...))
		return err
	}
	out := &stickyWriter{to: conn}
	_, _ = out.Write(start)
	content := io.Writer(out)
	if o.Chunked {
		content = httputil.NewChunkedWriter(out)
	}
	split := len(body) / 2
	if o.PauseAt != nil {
		split = max(o.PauseAt(body), 0)
	}
	_, _ = content.Write(body[:split])
	if o.Pause != nil {
		o.Pause(ctx)
	}
	_, _ = content.Write(body[split:])
	_, _ = io.CopyN(content, spaces{}, o.Padding)
	if o.Chunked {
		_, _ = io.WriteString(out, "0\r\n\r\n")
	}
	return out.err
}

// stickyWriter keeps the first error, and writes nothing after it.
type stickyWriter struct {
	to  io.Writer
	err error
}

func (w *stickyWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.to.Write(p)
	}
	return n, w.err
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}
