// Package opensearch is the destination that indexes documents through the bulk API.
package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

const (
	writers   = 4
	bulkQuery = "filter_path=items.*.status,items.*.error"
)

type destination struct {
	index   string // as configured, with any placeholders
	indexes template.Template
	server  *url.URL
	bulkURL *url.URL
	client  *httpsink.Client
	signer  *httpsink.Signer // nil without SigV4
	bodies  sync.Pool        // of *[]byte

	hasDeletes bool // some binding has deleteWhen
	prepared   preparedIndexes
	pruned     prunedIndexes
	settling   sync.Mutex
}

// New returns the destination for an index or alias, which is a template. Signing is used only if c.SigV4 is set.
// With hasDeletes, each change is compared with the deletes that are remembered.
func New(server *url.URL, index string, c config.Sink, signing aws.Config, hasDeletes bool) (sink.Destination, error) {
	indexes, err := template.Parse(index, template.Index)
	if err != nil {
		return nil, fmt.Errorf("the sink's index %w", err)
	}
	if err := checkName(indexes.Example()); err != nil {
		return nil, err
	}
	d := &destination{
		index:      index,
		indexes:    indexes,
		server:     server,
		client:     httpsink.NewClient(server, c, writers),
		bodies:     sync.Pool{New: func() any { return new([]byte) }},
		hasDeletes: hasDeletes,
		prepared:   preparedIndexes{byName: map[string]preparedIndex{}},
		pruned:     prunedIndexes{at: map[string]time.Time{}},
	}
	// With the index in the path, a policy that allows only this index is enough.
	// A template's example stands in for it there, and each action names its own index.
	d.bulkURL = d.urlOf(indexes.Example(), "_bulk", bulkQuery)
	if c.SigV4 == "" {
		return d, nil
	}
	if d.signer, err = httpsink.NewSigner(c.SigV4, signing); err != nil {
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

const probeID = "source-sqs-check"

// probe is a conditional delete that never matches. It passes through the same checks as a write, but changes no
// document, creates no index and runs no pipeline.
const probe = `{"delete":{"_id":"` + probeID + `","if_seq_no":9007199254740991,"if_primary_term":9007199254740991}}` + "\n"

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
	actions := make([]action, 0, len(batch.Records))
	for _, r := range batch.Records {
		a, err := d.actionFor(r, batch.Time)
		if err != nil {
			r.Fail(err)
			continue
		}
		if a.deletes || d.hasDeletes && a.version.kind != "" {
			c, err := d.prepareForDeletes(ctx, cmp.Or(a.index, d.indexes.Fixed()))
			if err != nil {
				return err
			}
			if a.version.kind != "" {
				a.companion = c
			}
		}
		actions = append(actions, a)
	}
	if err := d.rememberDeletes(ctx, actions); err != nil {
		return err
	}
	live, err := d.dropDeleted(ctx, actions, batch) // so that no search finds a deleted document, even briefly
	if err != nil {
		return err
	} else if len(live) == 0 {
		return sharedFailure(actions)
	}
	return d.apply(ctx, live, batch)
}

// sharedFailure returns a failure if every action failed permanently. The index is then at fault, so the whole batch fails.
func sharedFailure(actions []action) error {
	if len(actions) == 0 || slices.ContainsFunc(actions, func(a action) bool { return !sink.IsPermanent(a.record.Failure()) }) {
		return nil
	}
	return actions[0].record.Failure()
}

// apply performs the actions, of which there is at least one, and settles their conflicts.
func (d *destination) apply(ctx context.Context, actions []action, batch *sink.Batch) error {
	items, err := d.perform(ctx, actions, batch)
	if err != nil {
		return err
	}

	var conflicts []conflict
	for i, a := range actions {
		switch it := items[i]; {
		case !it.conflicts():
		case a.record.Version != "":
			conflicts = append(conflicts, conflict{a, it.currentVersion()})
		case beyondAnyTime(it.currentVersion()):
			a.record.Fail(d.mixedVersions("with"))
		}
	}
	if len(conflicts) > 0 {
		if err := d.settle(ctx, conflicts, batch); err != nil {
			for _, c := range conflicts {
				c.record.Fail(err)
			}
		}
	}
	if err := sharedFailure(actions); err != nil && items[0].hint() != uncertainHint {
		return err
	}
	_, err = d.dropDeleted(ctx, actions, batch) // another writer may have deleted a key since
	return err
}

// actionFor rejects a record that must not be sent.
func (d *destination) actionFor(r *sink.Record, now time.Time) (a action, err error) {
	a = action{record: r, deletes: r.Deleted}
	if r.Deleted {
		if err := CheckDeletes(d.indexes); err != nil {
			return a, reject.New("the sink's URL %v", err)
		}
	} else if name := reservedField(r.Document); name != "" {
		return a, reject.New("the field [%s] is reserved at the top level, and would make OpenSearch fail other documents too", name)
	}
	if !d.indexes.Constant() {
		a.index = d.indexes.Fill(r.Values(now))
	}
	a.version, err = versionOf(r)
	return a, err
}

// perform sends the actions, and fails the record of each that was neither applied nor refused for its version.
func (d *destination) perform(ctx context.Context, actions []action, batch *sink.Batch) ([]item, error) {
	if len(actions) == 0 {
		return nil, nil
	}
	body := d.bodies.Get().(*[]byte)
	defer d.bodies.Put(body)
	*body = (*body)[:0]
	for _, a := range actions {
		*body = a.appendTo(*body)
	}
	items, err := d.bulk(ctx, *body, len(actions), batch)
	for i, it := range items {
		if a := actions[i]; !it.stored() && (!a.deletes || !it.deleted()) && (a.version.kind == "" || !it.conflicts()) {
			a.record.Fail(d.failure(it, a.record.Document))
		}
	}
	return items, err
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
	hint := it.hint()
	if hint == "" {
		return err
	}
	if err = sink.Permanent(fmt.Errorf("%w: %s", err, hint)); hint == uncertainHint || d.indexes.HasFields() { // the document named its index
		return sink.Uncertain(err)
	}
	return err
}

func (d *destination) Close() error {
	d.client.Close()
	return nil
}
