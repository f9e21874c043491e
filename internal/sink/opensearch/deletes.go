package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
)

const (
	// An index forgets a delete's version after this setting's time, and an older change then brings the document back.
	retentionSetting = "index.gc_deletes"
	retention        = 30 * 24 * time.Hour
	retentionRequest = `{"` + retentionSetting + `":"30d"}`

	// recheckAfter is less than the setting's default, so an index that is created again forgets nothing while deletes arrive.
	recheckAfter = 30 * time.Second
)

// CheckDeletes refuses the index names under which a delete could miss its document. The error is worded to follow "the URL".
func CheckDeletes(indexes template.Template) error {
	if indexes.HasFields() || indexes.HasTime() {
		return errors.New("has a time or a field in its index, so a delete could go to another index than its document: remove that, or deleteWhen")
	}
	return nil
}

// preparedIndexes holds when each index was last seen to remember deletes.
type preparedIndexes struct {
	sync.Mutex
	at map[string]time.Time
}

// prepareForDeletes makes sure that an index, which is created if need be, remembers deletes for long enough.
func (d *destination) prepareForDeletes(ctx context.Context, index string) error {
	d.prepared.Lock()
	defer d.prepared.Unlock()
	if time.Since(d.prepared.at[index]) < recheckAfter {
		return nil
	}
	// No document has a version below 0, so this deletes none. It creates a missing index as any write would.
	items, err := d.bulk(ctx, appendAction(nil, "delete", index, probeID, version{ifHigher, 0}), 1, nil)
	if err != nil {
		return err
	} else if it := items[0]; !it.deleted() && !it.conflicts() {
		// No document is at fault, so the error must not be a rejection.
		err := fmt.Errorf("the index %s answered %d to a delete (%s)", index, it.Status, sink.Excerpt(d.client.Redact(it.Error.String()), nil))
		if hint := it.hint(); hint != "" {
			return sink.Permanent(fmt.Errorf("%w: %s", err, hint))
		}
		return err
	}
	if err := d.extendRetention(ctx, index); err != nil {
		return err
	}
	d.prepared.at[index] = time.Now()
	return nil
}

func (d *destination) extendRetention(ctx context.Context, index string) error {
	var indexes map[string]struct {
		Settings map[string]string `json:"settings"`
	}
	// Every index has a UUID, which keeps one without the setting in the reply.
	settings := d.urlOf(index, "_settings/"+retentionSetting+",index.uuid", "flat_settings=true")
	if err := d.call(ctx, http.MethodGet, settings, nil, 1<<20, &indexes); err != nil {
		return fmt.Errorf("reading %s of the index %s, which deletes depend on: %w", retentionSetting, index, err)
	}
	if len(indexes) != 1 {
		return sink.Permanent(fmt.Errorf("%s stands for %d indexes, and a delete would reach only one: name one index in the sink's URL", index, len(indexes)))
	}
	for _, found := range indexes {
		if parseTimeValue(found.Settings[retentionSetting]) >= retention.Seconds() {
			return nil
		}
	}
	if err := d.call(ctx, http.MethodPut, d.urlOf(index, "_settings", ""), []byte(retentionRequest), 0, new(struct{})); err != nil {
		return fmt.Errorf("the index %s forgets deletes too soon, so run PUT /%[1]s/_settings %s, which the sink could not: %w", index, retentionRequest, err)
	}
	return nil
}

// parseTimeValue returns the seconds of a setting such as "30d", or 0 if it is not understood.
func parseTimeValue(text string) float64 {
	number := strings.TrimRight(strings.ToLower(text), "dhms")
	count, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return 0
	}
	units := map[string]float64{"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
	return float64(count) * units[strings.ToLower(text)[len(number):]]
}
