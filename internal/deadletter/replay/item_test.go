package replay

import (
	"fmt"
	"testing"
	"time"

	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/resend"
)

func TestASinksLetterKeepsItsIDAndTime(t *testing.T) {
	for _, c := range []struct {
		meta, id string
		time     time.Time
	}{
		{`"part":0`, "orders/m/0", time.Time{}},
		{`"part":3,"key":"k","time":"2020-01-02T03:04:05Z"`, "k", time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)},
		{`"part":3,"key":"set by a transform","time":"noon"`, "orders/m/3", time.Time{}},
		{`"key":5,"Part":1`, "orders/m", time.Time{}},
	} {
		doc := fmt.Appendf(nil, `{"_meta":{"queueUrl":%q,"messageId":"m",%s}}`, queueURL, c.meta)
		item := sinkItem(&letter{Entry: deadletter.Entry{Letter: sink.Letter{ID: c.id, Document: doc}}, from: resend.OriginOf(doc)}, "file", false)
		if idOf(item) != c.id || !item.Time.Equal(c.time) {
			t.Errorf("%s gives the ID %q and the time %v", c.meta, idOf(item), item.Time)
		}
	}
}
