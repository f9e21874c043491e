package opensearch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
)

// A holding is what an index has under an ID.
type holding struct {
	Found   bool            `json:"found"`
	Version int64           `json:"_version"`
	Source  json.RawMessage `json:"_source"` // only its _meta
	Error   *cause          `json:"error"`
}

// A conflict is an action that was refused, because the index has the version current.
type conflict struct {
	action
	current int64
}

// settle decides the conflicts of records that have their own version. Most have been superseded, and need nothing.
// But the index's version may be of another kind, or may be equal and belong to an earlier message.
func (d *destination) settle(ctx context.Context, conflicts []conflict, batch *sink.Batch) error {
	d.settling.Lock() // OpenSearch cannot make an externally versioned write depend on what was read
	defer d.settling.Unlock()
	holdings, err := d.lookUp(ctx, conflicts)
	if err != nil {
		return err
	}
	var winners []action
	for i, c := range conflicts {
		held := stage.ParseStored(holdings[i].Source)
		switch found := holdings[i].Found; {
		case found && held.Version == "", !found && looksLikeTime(c.current) && !looksLikeTime(c.version.number):
			c.record.Fail(d.mixedVersions("without"))
		case found && holdings[i].Version == c.version.number && compareMessages(stage.ParseStored(c.record.Document), held) >= 0:
			c.version.kind = ifNotLower
			winners = append(winners, c.action)
		}
	}
	slices.SortStableFunc(winners, func(a, b action) int {
		return compareMessages(stage.ParseStored(a.record.Document), stage.ParseStored(b.record.Document))
	})
	return d.replace(ctx, winners, batch)
}

// replace overwrites documents of the same version. If one was deleted in the meantime, it is deleted again.
func (d *destination) replace(ctx context.Context, winners []action, batch *sink.Batch) error {
	items, err := d.perform(ctx, winners, batch)
	if err != nil {
		return err
	}
	var revived []action
	for i, a := range winners {
		if items[i].Status == http.StatusCreated {
			a.deletes = true
			revived = append(revived, a)
		}
	}
	_, err = d.perform(ctx, revived, batch)
	return err
}

// compareMessages orders the changes that have the same key and version.
func compareMessages(a, b stage.Stored) int {
	return cmp.Or(
		a.Time.Compare(b.Time),
		stage.CompareVersions(a.Message.SequenceNumber, b.Message.SequenceNumber),
		a.Message.SentAt.Compare(b.Message.SentAt),
		cmp.Compare(a.Message.ID, b.Message.ID),
		cmp.Compare(a.Part, b.Part),
	)
}

// mixedVersions is the failure of a change whose version cannot be compared with that of its key.
func (d *destination) mixedVersions(withOrWithout string) error {
	return sink.Permanent(fmt.Errorf("the index %s has keys that were written %s the version stage, and would ignore newer changes to them: "+
		"name a new index in the sink's URL, and load it again", d.index, withOrWithout))
}

// lookUp returns one holding for each conflict.
func (d *destination) lookUp(ctx context.Context, conflicts []conflict) ([]holding, error) {
	references := make([]reference, len(conflicts))
	for i, c := range conflicts {
		references[i] = reference{c.index, c.record.ID()}
	}
	const query = "_source_includes=_meta.queueUrl,_meta.messageId,_meta.sequenceNumber,_meta.sentTimestamp,_meta.part,_meta.time,_meta.version"
	holdings, err := d.multiGet(ctx, d.indexes.Example(), query, references)
	if err != nil {
		return nil, fmt.Errorf("the index %s: %w", d.index, err)
	}
	return holdings, nil
}

// A reference names a document. Its index is empty for the one in the request's path.
type reference struct {
	Index string `json:"_index,omitempty"`
	ID    string `json:"_id"`
}

// multiGet returns one holding for each reference. An index that does not exist holds nothing.
func (d *destination) multiGet(ctx context.Context, index, query string, references []reference) ([]holding, error) {
	body, _ := json.Marshal(map[string][]reference{"docs": references}) // strings always encode
	var reply struct {
		Docs []holding `json:"docs"`
	}
	err := d.call(ctx, http.MethodPost, d.urlOf(index, "_mget", query), body, int64(len(references))<<13, &reply)
	if err == nil && len(reply.Docs) != len(references) {
		err = fmt.Errorf("the reply has %d documents where %d were asked for", len(reply.Docs), len(references))
	}
	failed := func(h holding) bool { return h.Error != nil && h.Error.Type != "index_not_found_exception" }
	if i := slices.IndexFunc(reply.Docs, failed); err == nil && i >= 0 {
		err = fmt.Errorf("the index answered %s", sink.Excerpt(reply.Docs[i].Error.Type, nil))
	}
	if err != nil {
		return nil, fmt.Errorf("reading versions with _mget: %w", err)
	}
	return reply.Docs, nil
}
