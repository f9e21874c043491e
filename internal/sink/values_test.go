package sink

import (
	"testing"
	"time"

	"source-sqs/internal/stage"
)

func TestTimePatternsUseTheDocumentsTimeOrElseTheSentTime(t *testing.T) {
	own, sent, written := time.Unix(1, 0), time.Unix(2, 0), time.Unix(3, 0)
	for want, r := range map[time.Time]Record{own: {Meta: stage.Meta{Time: own}, SentAt: sent}, sent: {SentAt: sent}, written: {}} {
		if got := r.Values(written).Time; !got.Equal(want) {
			t.Errorf("the time is %v, want %v", got, want)
		}
	}
}

func TestARowIsNamedByItsQueueAndKeyOrElseByTheUsersKey(t *testing.T) {
	r := Record{QueueURL: "http://127.0.0.1/1/orders", Key: "0", SentAt: time.Unix(7, 0)}
	if row := r.Row(); row.ID != "orders/0" || row.Queue != "orders" || row.Time.Unix() != 7 {
		t.Errorf("the row is %+v", row)
	}
	r.QueueURL, r.UserKey, r.Time = "", "mine\xff", time.Unix(3, 0)
	if row := r.Row(); row.ID != "mine\uFFFD" || row.Queue != "" || row.Time.Unix() != 3 {
		t.Errorf("the row is %+v", row)
	}
}
