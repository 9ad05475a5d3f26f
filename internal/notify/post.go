package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

const (
	requestTimeout = 15 * time.Second
	// longestRetryAfter bounds the pause that a receiver may ask for.
	longestRetryAfter = 15 * time.Minute

	fixSink = "whoever runs the worker can fix this, under notify in its accounts file"
)

var web = &http.Client{
	Timeout: requestTimeout,
	// A redirect would send the message to an address that the accounts file does not hold.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send tells a sink of an event. Nil means that its receiver has taken it, or that it is on disk.
func (o Origin) Send(ctx context.Context, sink cloud.Sink, event record.Event) *cloud.Error {
	if sink.URL == nil {
		return cloud.AsError(appendLine(sink.File, o.Message(event)))
	}
	return cloud.AsError(o.post(ctx, sink, o.Message(event)))
}

// Check reads a sink's URL and secret, or looks at the place of its file, and sends nothing.
func Check(sink cloud.Sink) *cloud.Error {
	if sink.URL == nil {
		return cloud.AsError(checkFile(sink.File))
	}
	_, secret, err := endpointOf(sink)
	if err == nil {
		err = sign(http.Header{}, "", nil, secret)
	}
	return cloud.AsError(err)
}

func endpointOf(sink cloud.Sink) (address, secret string, err error) {
	address, secret, err = sink.Endpoint()
	if err != nil {
		return "", "", cloud.Errorf(cloud.Invalid, "%v", err).WithHint(fixSink)
	}
	return address, secret, nil
}

func (o Origin) post(ctx context.Context, sink cloud.Sink, message Message) error {
	address, secret, err := endpointOf(sink)
	if err != nil {
		return err
	}
	encode, contentType := o.asCloudEvent, cloudevent.ApplicationCloudEventsJSON
	if sink.Format == cloud.Slack {
		encode, contentType = asSlack, cloudevent.ApplicationJSON
	}
	body, err := encode(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return unreachable(err)
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "slipway")
	if err := sign(request.Header, message.ID, body, secret); err != nil {
		return err
	}
	reply, err := web.Do(request)
	if err != nil {
		return unreachable(err)
	}
	_, _ = io.CopyN(io.Discard, reply.Body, 4<<10) // so that the connection can be used again
	_ = reply.Body.Close()
	if reply.StatusCode/100 == 2 {
		return nil
	}
	return refusalIn(reply)
}

func refusalIn(reply *http.Response) *cloud.Error {
	status := reply.StatusCode
	refusal := &cloud.Error{Class: cloud.Transient, Status: status, Message: http.StatusText(status)}
	switch {
	case status/100 == 3:
		refusal.Class, refusal.Hint = cloud.Invalid, "no redirect is followed: give the sink the final URL"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		refusal.Class, refusal.Hint = cloud.Auth, "check the sink's url and secret against the receiver's"
	case status == http.StatusTooManyRequests:
		refusal.Class = cloud.Throttled
	case status/100 == 4:
		refusal.Class, refusal.Hint = cloud.Invalid, "check the sink's url and format, and the receiver's log"
	}
	if seconds, err := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32); err == nil && seconds > 0 {
		refusal.RetryAfter = min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	return refusal
}

// unreachable has words of its own, since Go's errors quote the host or the whole URL.
func unreachable(err error) *cloud.Error {
	why := "the connection failed"
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		why = errno.Error()
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		why = "its host name does not resolve"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		why = "its certificate is not trusted"
	} else if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		why = "it did not answer in time"
	}
	return cloud.Errorf(cloud.Transient, "the receiver cannot be reached: %s", why)
}
