package opensearch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/httpsink"
)

func (d *destination) urlOf(index, api, query string) *url.URL {
	u := *d.server
	u.Path, u.RawPath, u.RawQuery = d.server.Path+"/"+index+"/"+api, "", query
	return &u
}

// call makes a request that has no document in it, and decodes a reply of up to 64 KiB more than replyBytes.
func (d *destination) call(ctx context.Context, method string, u *url.URL, body []byte, replyBytes int64, reply any) error {
	response, err := d.signer.Do(ctx, d.client, httpsink.Request{
		Method: method, URL: u, Body: body, MaxResponseBytes: 64<<10 + replyBytes,
		Header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}},
	})
	switch {
	case err != nil:
		return err
	case !response.OK():
		response.Body = errorDetail(response.Body)
		return d.client.Failure(response, body)
	case response.Cut || json.Unmarshal(response.Body, reply) != nil:
		return fmt.Errorf("the reply of %s broke off or is not OpenSearch's", u.Host)
	}
	return nil
}

// bulk sends a bulk request, and returns one item for each action. batch is nil if the request has no documents.
func (d *destination) bulk(ctx context.Context, body []byte, actions int, batch *sink.Batch) ([]item, error) {
	return d.bulkTo(ctx, d.bulkURL, body, actions, batch)
}

func (d *destination) bulkTo(ctx context.Context, u *url.URL, body []byte, actions int, batch *sink.Batch) ([]item, error) {
	request := httpsink.Request{
		Method: http.MethodPost,
		URL:    u,
		Header: http.Header{"Content-Type": {"application/x-ndjson"}, "Accept": {"application/json"}},
		Body:   body,
		// Every item may fail, and each cause of its failure may quote the document.
		MaxResponseBytes: int64(64<<10 + actions<<12 + 4*len(body)),
	}
	if batch != nil {
		request.AwaitResend = batch.AwaitResend
	}
	response, err := d.signer.Do(ctx, d.client, request)
	switch {
	case err != nil:
		return nil, err
	case response.Status == http.StatusRequestEntityTooLarge:
		return nil, &reject.Error{Status: response.Status, Reason: "the request is larger than the server takes"}
	case !response.OK():
		var documents []byte
		if batch != nil {
			documents = batch.Lines()
		}
		response.Body = errorDetail(response.Body)
		return nil, d.client.Failure(response, documents)
	case response.Cut:
		return nil, fmt.Errorf("the reply of %s broke off or is too long", d.bulkURL.Host)
	}
	items, err := readItems(response.Body, actions)
	if err != nil {
		return nil, fmt.Errorf("the reply of %s %w", d.bulkURL.Host, err)
	}
	return items, nil
}
