// Package trace writes down requests and their replies without their secrets, for a bug report.
package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// Transport passes requests on, and writes one line of JSON for each.
type Transport struct {
	Next http.RoundTripper
	// Out gets each line in one Write. It answers for its own failures: none fails a request.
	Out            io.Writer
	Cloud, Account string
	// Mask hides the secrets that the connection knows.
	Mask func(string) string
	// Kubernetes says that the requests go to a cluster's own API, whose objects hold what its users wrote.
	Kubernetes bool
}

type line struct {
	Time     time.Time `json:"time"`
	Cloud    string    `json:"cloud"`
	Account  string    `json:"account"`
	Seconds  float64   `json:"seconds"`
	Request  message   `json:"request"`
	Response *message  `json:"response,omitempty"`
	Error    string    `json:"error,omitempty"`
}

type message struct {
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url,omitempty"`
	Status  int               `json:"status,omitempty"`
	Headers map[string]string `json:"headers"`
	Body    any               `json:"body,omitempty"`
}

// writing keeps apart the lines of connections that share a writer.
var writing sync.Mutex

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	sent, err := reread(&req.Body)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	resp, err := t.Next.RoundTrip(req)
	var received []byte
	if err == nil {
		received, err = reread(&resp.Body)
	}
	entry := line{Time: began.UTC(), Cloud: t.Cloud, Account: t.Account, Seconds: time.Since(began).Seconds()}

	r := &redactor{mask: t.Mask, kubernetes: t.Kubernetes}
	entry.Request = r.request(req, sent)
	if err != nil {
		entry.Error = r.text(err.Error())
		t.write(entry)
		return nil, err
	}
	entry.Response = new(r.response(req, resp, received))
	t.write(entry)
	return resp, nil
}

func (t Transport) write(entry line) {
	encoder := json.NewEncoder(t.Out)
	encoder.SetEscapeHTML(false)
	writing.Lock()
	defer writing.Unlock()
	_ = encoder.Encode(entry) // see Out
}

// reread returns all of a body, and leaves it to be read again.
func reread(body *io.ReadCloser) ([]byte, error) {
	if *body == nil || *body == http.NoBody {
		return nil, nil
	}
	data, err := io.ReadAll(*body)
	err = errors.Join(err, (*body).Close())
	*body = io.NopCloser(bytes.NewReader(data))
	return data, err
}
