// Package opensearch is the destination that indexes documents through the bulk API.
package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/object/template"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/httpsink"
)

const writers = 4

type destination struct {
	index   string // as configured, with any placeholders
	indexes template.Template
	bulkURL *url.URL
	client  *httpsink.Client
	signer  *signer   // nil without SigV4
	bodies  sync.Pool // of *[]byte
}

// New returns the destination for an index or alias, which is a template. Signing is used only if c.SigV4 is set.
func New(server *url.URL, index string, c config.Sink, signing aws.Config) (sink.Destination, error) {
	indexes, err := template.Parse(index, template.Index)
	if err != nil {
		return nil, fmt.Errorf("the sink's index %w", err)
	}
	if err := checkName(indexes.Example()); err != nil {
		return nil, err
	}
	// With the index in the path, a policy that allows only this index is enough.
	// A template's example stands in for it there, and each action names its own index.
	bulkURL := *server
	bulkURL.Path, bulkURL.RawPath = server.Path+"/"+indexes.Example()+"/_bulk", ""
	bulkURL.RawQuery = "filter_path=items.*.status,items.*.error"
	d := &destination{
		index:   index,
		indexes: indexes,
		bulkURL: &bulkURL,
		client:  httpsink.NewClient(server, c, writers),
		bodies:  sync.Pool{New: func() any { return new([]byte) }},
	}
	if c.SigV4 == "" {
		return d, nil
	}
	if d.signer, err = newSigner(c.SigV4, signing); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *destination) Traits() sink.Traits {
	return sink.Traits{
		Kind:            "opensearch",
		Target:          d.index,
		FlushBytes:      2 << 20,
		FlushAge:        200 * time.Millisecond,
		MaxBytes:        5 << 20, // with its action lines, within the 10 MiB of Amazon's smallest domains
		Writers:         writers,
		Partial:         true,
		UncheckedWrites: true, // only a write shows whether a missing index will be created
	}
}

// probe is a conditional delete that never matches. It passes through the same checks as a write, but changes no
// document, creates no index and runs no pipeline.
const probe = `{"delete":{"_id":"source-sqs-check","if_seq_no":9007199254740991,"if_primary_term":9007199254740991}}` + "\n"

// Check finds wrong credentials, a server that is not OpenSearch, and an index that takes no writes.
func (d *destination) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, retry.CallTimeout)
	defer cancel()
	items, err := d.bulk(ctx, []byte(probe), 1, nil)
	switch {
	case errors.Is(err, errNotBulk):
		return sink.Permanent(fmt.Errorf("%w: check that the sink's URL leads to OpenSearch", err))
	case err == nil && items[0].blocksWrites(): // any other answer may be about deleting, which need not be allowed
		return d.failure(items[0], nil)
	}
	return err
}

func (d *destination) Write(ctx context.Context, batch *sink.Batch) error {
	body := d.bodies.Get().(*[]byte)
	defer d.bodies.Put(body)
	*body = (*body)[:0]

	sent := make([]*sink.Record, 0, len(batch.Records))
	for _, r := range batch.Records {
		if name := reservedField(r.Document); name != "" {
			r.Fail(&reject.Error{Reason: "the field [" + name + "] is reserved at the top level, and would make OpenSearch fail other documents too"})
			continue
		}
		var index string
		if !d.indexes.Constant() {
			index = d.indexes.Fill(r.Values(batch.Time))
		}
		*body, sent = appendAction(*body, index, r.ID(), versionOf(r), r.Document), append(sent, r)
	}
	if len(sent) == 0 {
		return nil
	}

	items, err := d.bulk(ctx, *body, len(sent), batch)
	if err != nil {
		return err
	}
	for i, r := range sent {
		if superseded := versionOf(r) != 0 && items[i].is("version_conflict_engine_exception"); !superseded && !items[i].stored() {
			r.Fail(d.failure(items[i], r.Document))
		}
	}
	// If every item failed permanently, the index is at fault, so fail the whole batch.
	if items[0].hint() != uncertainHint && !slices.ContainsFunc(sent, func(r *sink.Record) bool { return !sink.IsPermanent(r.Failure()) }) {
		return sent[0].Failure()
	}
	return nil
}

// bulk sends a bulk request, and returns one item for each action. batch is nil if the request has no documents.
func (d *destination) bulk(ctx context.Context, body []byte, actions int, batch *sink.Batch) ([]item, error) {
	request := httpsink.Request{
		Method: http.MethodPost,
		URL:    d.bulkURL,
		Header: http.Header{"Content-Type": {"application/x-ndjson"}, "Accept": {"application/json"}},
		Body:   body,
		// Every item may fail, and each cause of its failure may quote the document.
		MaxResponseBytes: int64(64<<10 + actions<<12 + 4*len(body)),
	}
	response, err := d.signer.do(ctx, d.client, request)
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

// failure describes an item that was not stored.
func (d *destination) failure(it item, document []byte) error {
	c := cmp.Or(it.Error, &cause{Reason: noReason})
	reason := d.client.Redact(c.message())
	if it.rejected() || d.indexes.HasFields() && it.refusesName() {
		return &reject.Error{Status: it.Status, Type: sink.Excerpt(c.Type, nil), Detail: reason}
	}
	excerpt := strings.TrimPrefix(sink.Excerpt(c.Type, nil)+": ", ": ") + sink.Excerpt(reason, document)
	err := sink.WithAnswer(fmt.Errorf("the index %s answered %d (%s)", d.index, it.Status, excerpt), reason)
	if hint := it.hint(); hint != "" {
		return sink.Permanent(fmt.Errorf("%w: %s", err, hint))
	}
	return err
}

func (d *destination) Close() error {
	d.client.Close()
	return nil
}
