package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/logging"
)

const (
	// MaxAnswerBytes bounds an answer, and so a table's metadata.
	MaxAnswerBytes = 64 << 20

	callTimeout = 30 * time.Second
	maxMessage  = 300 // characters
)

type request struct {
	doing string // begins an error
	path  string // escaped
	body  any    // nil makes it a GET
}

// call decodes the answer into result, unless that is nil.
func (c *Catalog) call(ctx context.Context, r request, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	status, answer, err := c.send(ctx, r)
	switch {
	case err != nil:
	case status/100 != 2:
		err = c.refusalOf(status, answer)
	case result != nil && json.Unmarshal(answer, result) != nil: // its error might quote the credentials that a catalog hands out
		err = fmt.Errorf("%s did not answer as an Iceberg catalog does: check the host and the path in the URL", c.options.URL.Host)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.doing, err)
	}
	return nil
}

func (c *Catalog) send(ctx context.Context, r request) (status int, answer []byte, err error) {
	method, body := http.MethodGet, []byte(nil)
	if r.body != nil {
		method = http.MethodPost
		if body, err = json.Marshal(r.body); err != nil {
			return 0, nil, err
		}
	}
	server := c.options.URL
	call, err := http.NewRequestWithContext(ctx, method, server.Scheme+"://"+server.Host+strings.TrimRight(server.EscapedPath(), "/")+r.path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	call.Header.Set("Accept", "application/json")
	if r.body != nil {
		call.Header.Set("Content-Type", "application/json")
	}
	response, err := c.client.Do(call)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(io.LimitReader(response.Body, MaxAnswerBytes+1)); len(answer) > MaxAnswerBytes {
		return 0, nil, storage.Permanent(fmt.Errorf("the answer of %s is larger than %d MiB: expire the table's old snapshots", server.Host, MaxAnswerBytes>>20))
	}
	return response.StatusCode, answer, err
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// A refusalError is an answer other than a success.
type refusalError struct {
	text        string
	status      int
	fromCatalog bool // it is JSON, as the page of a proxy is not
}

func (e refusalError) Error() string { return e.text }

// refusedWith reports whether the catalog itself gave that status.
func refusedWith(err error, status int) bool {
	refusal, ok := errors.AsType[refusalError](err)
	return ok && refusal.status == status && (refusal.fromCatalog || status != http.StatusNotFound)
}

func (c *Catalog) refusalOf(status int, answer []byte) error {
	var body struct {
		Error   struct{ Message string }
		Message string // as AWS's gateways put it
	}
	refusal := refusalError{
		text:        strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c.options.URL.Host, status, http.StatusText(status))),
		status:      status,
		fromCatalog: json.Unmarshal(answer, &body) == nil,
	}
	if message := cmp.Or(body.Error.Message, body.Message); message != "" && status/100 != 3 {
		refusal.text += " (" + logging.Printable(fmt.Sprintf("%.*s", maxMessage, strings.Join(strings.Fields(message), " "))) + ")"
	}
	if fix := fixFor(status); fix != "" {
		return storage.Permanent(fmt.Errorf("%w: %s", refusal, fix))
	}
	return refusal
}

// fixFor is empty for a status that may pass by itself.
func fixFor(status int) string {
	const authenticationTimeout = 419
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests:
		return ""
	case http.StatusUnauthorized, authenticationTimeout:
		return "check the sink's token, oauth2 or sigv4"
	case http.StatusForbidden:
		return "check the sink's credentials, and that the catalog lets them read, create and change the table"
	case http.StatusNotFound:
		return "check the warehouse and the path in the URL, which ends before /v1"
	}
	switch status / 100 {
	case 3:
		return "a redirect is never followed, so give the catalog's final URL"
	case 5:
		return ""
	}
	return "check the URL's warehouse, table and location against what the catalog allows"
}
