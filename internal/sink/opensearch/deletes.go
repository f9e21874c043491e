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
	// An index forgets a delete's version after this setting's time. Writers that read no tombstones depend on it.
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

// preparedIndexes holds the indexes that have been seen to remember deletes.
type preparedIndexes struct {
	sync.Mutex
	byName map[string]preparedIndex
}

type preparedIndex struct {
	at        time.Time
	companion companion
}

// prepareForDeletes makes sure that an index, which is created if need be, remembers deletes for long enough.
func (d *destination) prepareForDeletes(ctx context.Context, index string) (companion, error) {
	d.prepared.Lock()
	defer d.prepared.Unlock()
	if known := d.prepared.byName[index]; time.Since(known.at) < recheckAfter {
		return known.companion, nil
	}
	// No document has a version below 0, so this deletes none. It creates a missing index as any write would.
	items, err := d.bulk(ctx, appendAction(nil, "delete", index, probeID, version{ifHigher, 0}), 1, nil)
	if err != nil {
		return companion{}, err
	} else if it := items[0]; !it.deleted() && !it.conflicts() {
		return companion{}, d.indexFailure("a delete in the index "+index, it)
	}
	uuid, err := d.extendRetention(ctx, index)
	if err != nil {
		return companion{}, err
	}
	c := newCompanion(index, uuid)
	d.prepared.byName[index] = preparedIndex{time.Now(), c}
	return c, nil
}

// indexFailure describes a failed item that has no user's document, so it is never a rejection.
func (d *destination) indexFailure(subject string, it item) error {
	err := fmt.Errorf("%s failed with %d (%s)", subject, it.Status, sink.Excerpt(d.client.Redact(it.Error.String()), nil))
	if hint := it.hint(); hint != "" {
		return sink.Permanent(fmt.Errorf("%w: %s", err, hint))
	}
	return err
}

// extendRetention also returns the UUID of the index.
func (d *destination) extendRetention(ctx context.Context, index string) (uuid string, _ error) {
	var indexes map[string]struct {
		Settings map[string]string `json:"settings"`
	}
	// Every index has a UUID, which keeps one without the setting in the reply.
	settings := d.urlOf(index, "_settings/"+retentionSetting+",index.uuid", "flat_settings=true")
	if err := d.call(ctx, http.MethodGet, settings, nil, 1<<20, &indexes); err != nil {
		return "", fmt.Errorf("reading %s of the index %s, which deletes depend on: %w", retentionSetting, index, err)
	}
	if len(indexes) != 1 {
		return "", sink.Permanent(fmt.Errorf("%s stands for %d indexes, and a delete would reach only one: name one index in the sink's URL", index, len(indexes)))
	}
	for _, found := range indexes {
		if uuid = found.Settings["index.uuid"]; parseTimeValue(found.Settings[retentionSetting]) >= retention.Seconds() {
			return uuid, nil
		}
	}
	if err := d.call(ctx, http.MethodPut, d.urlOf(index, "_settings", ""), []byte(retentionRequest), 0, new(struct{})); err != nil {
		return "", fmt.Errorf("the index %s forgets deletes too soon, so run PUT /%[1]s/_settings %s, which the sink could not: %w", index, retentionRequest, err)
	}
	return uuid, nil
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
