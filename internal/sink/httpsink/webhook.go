package httpsink

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
)

const writers = 8

// wantsTLS is how Go, nginx and Apache word the 400 with which a TLS port answers plain HTTP.
var wantsTLS = regexp.MustCompile(`HTTP request (?:was sent )?to (?:an )?HTTPS|plain HTTP to an SSL-enabled`)

type webhook struct {
	server *url.URL
	client *Client
	body   config.Body
}

// NewWebhook returns the destination for an http or https URL.
func NewWebhook(server *url.URL, c config.Sink) sink.Destination {
	return &webhook{server: server, body: c.Body, client: NewClient(server, c, writers)}
}

func (w *webhook) Traits() sink.Traits {
	traits := sink.Traits{
		Kind:            "http",
		Target:          w.server.Host,
		FlushBytes:      896 << 10, // with one more receive, usually still under the 1 MiB that nginx allows by default
		FlushAge:        20 * time.Millisecond,
		MaxBytes:        4 << 20,
		Writers:         writers,
		UncheckedWrites: true,
	}
	if w.body == config.BodyObject {
		traits.Single, traits.FlushRecords = true, sqsmodel.MaxEntries // nothing is gained by collecting more
	} else {
		traits.WholeSeconds = true
	}
	return traits
}

// Check sends the webhook nothing, since it may treat any request as an event.
func (w *webhook) Check(ctx context.Context) error { return w.client.Connect(ctx) }

func (w *webhook) Write(ctx context.Context, batch *sink.Batch) error {
	body, contentType := payload(w.body, batch)
	response, err := w.client.Do(ctx, Request{
		Method: http.MethodPost,
		URL:    w.server,
		Header: http.Header{
			"Content-Type": {contentType},
			// With this, net/http itself sends a request again if a kept connection dies
			// before the answer: the same bytes and key, just as our own retry would.
			"Idempotency-Key": {idempotencyKey(w.body, batch)},
		},
		Body:        body,
		AwaitResend: batch.AwaitResend,
	})
	if err != nil || response.OK() {
		return err
	}
	if w.server.Scheme == "http" && wantsTLS.Match(response.Body) && !wantsTLS.Match(body) { // or it only quotes a document
		return sink.Permanent(fmt.Errorf("%s speaks TLS: write https for http", w.server.Host))
	}
	switch response.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		if !response.Throttled() && !response.unauthorized() {
			return &reject.Error{Status: response.Status, Detail: cmp.Or(w.client.Answer(response), http.StatusText(response.Status))}
		}
	}
	err = w.client.Failure(response, body)
	if response.Status/100 == 4 && !response.refused() && response.Status != http.StatusProxyAuthRequired {
		return sink.Uncertain(err) // such as a 404 for something that a document names
	}
	return err
}

func (w *webhook) Close() error {
	w.client.Close()
	return nil
}
