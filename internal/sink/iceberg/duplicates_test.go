package icebergsink

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/internal/sink"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/sinktest"
)

func delivery(id string, count int) capture.Item { return sinktest.Item("q", id, count) }

func TestOnlyTheSameContentIsSkipped(t *testing.T) {
	l := newLake(t)
	sinktest.SkipsOnlyTheSameContent(t, config.Sink{}, func(c config.Sink) *sink.Batcher { return l.start(c).batcher })
	l.wantCount(3)
}

func TestARedeliveryIsLeftOutOfItsFile(t *testing.T) {
	for _, keep := range []bool{true, false} {
		t.Run(fmt.Sprint("keep_document ", keep), func(t *testing.T) {
			l, c := newLake(t), config.Sink{KeepDocument: &keep}
			l.start(c).commit(0, delivery("a", 1), delivery("b", 1))
			l.start(c).commit(2, delivery("a", 2), delivery("c", 2), delivery("b", 2), delivery("d", 1))
			sequence := l.metadata().LastSequenceNumber
			l.start(c).commit(2, delivery("c", 3), delivery("d", 2))
			l.wantCount(4)
			if l.metadata().LastSequenceNumber != sequence {
				t.Error("duplicates alone made a commit")
			}
			if files, _ := filepath.Glob(filepath.Join(l.dir, "data", "*")); len(files) != 2 {
				t.Errorf("the data files are %q, want only the two that were committed", files)
			}
		})
	}
}

func TestTwoDeliveriesInOneCommitAreStoredOnce(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).commit(1, delivery("a", 1), delivery("a", 2))
	l.wantCount(1)
}

func TestARedeliveryIsFoundAfterCompaction(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{})
	for n := range 12 {
		r.commit(0, delivery(fmt.Sprint(n), 1))
	}
	l.compact()
	r.commit(2, delivery("0", 2), delivery("11", 2), delivery("new", 2))
	l.wantCount(13)
}

func TestReplicasThatRaceStoreAMessageOnce(t *testing.T) {
	for name, counts := range map[string][2]int{"the first delivery is overtaken": {1, 2}, "the redelivery is overtaken": {2, 1}} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			slow, quick := l.start(config.Sink{}), l.start(config.Sink{})
			slow.nextFiles.Store(before(func() { quick.commit(0, delivery("a", counts[1])) }))
			slow.commit(1, delivery("a", counts[0]), delivery("b", 1))
			l.wantCount(2)
		})
	}
}

func TestAFirstDeliveryThatIsStagedAfterItsRedeliveryIsSkipped(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).commit(0, delivery("a", 2))
	l.start(config.Sink{}).commit(1, delivery("a", 1))
}

func TestRowsOfACommitWhoseAnswerWasLostAreNotDuplicates(t *testing.T) {
	for _, dedupe := range []bool{true, false} {
		t.Run(fmt.Sprint("dedupe ", dedupe), func(t *testing.T) {
			l := newLake(t)
			r := l.start(config.Sink{Dedupe: &dedupe})
			r.nextFiles.Store(losingAnswer(func() {}))
			r.commit(0, delivery("a", 1), delivery("b", 2))
			l.wantCount(2)
		})
	}
}

func TestALostAnswerIsResolvedAfterItsSnapshotAndItsFileAreGone(t *testing.T) {
	l := newLake(t)
	r, other := l.start(config.Sink{}), l.start(config.Sink{})
	r.nextFiles.Store(losingAnswer(func() {
		for n := range 12 {
			other.commit(0, delivery(fmt.Sprint(n), 1))
		}
		l.compact()
		other.commit(0, delivery("last", 1))
		m := l.metadata()
		var expired catalog.Update
		for _, s := range m.Snapshots[:len(m.Snapshots)-1] {
			expired.RemoveSnapshots = append(expired.RemoveSnapshots, s.ID)
		}
		l.update(expired)
	}))
	r.commit(0, delivery("a", 1), delivery("b", 1))
	l.wantCount(15)
}

func TestWhatIsNotCheckedIsStoredAgain(t *testing.T) {
	l := newLake(t)
	archived, anonymous := delivery("a", 1), delivery("", 2)
	archived.Message.FirstReceivedAt = time.Time{}
	for range 2 {
		l.start(config.Sink{}).commit(0, archived, anonymous)
		l.start(config.Sink{Dedupe: new(false)}).commit(0, delivery("b", 2))
	}
	l.wantCount(6)
}

func TestAFileWithoutFingerprintsIsComparedByItsColumns(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{Dedupe: new(false)}).commit(0, delivery("a", 1))
	l.start(config.Sink{}).commit(1, delivery("a", 2), delivery("b", 2))
}

func TestASlowClockHidesNoCopy(t *testing.T) {
	l := newLake(t)
	first, second := delivery("a", 1), delivery("a", 2)
	first.Message.FirstReceivedAt = time.Now().Add(10 * time.Minute)
	second.Message.FirstReceivedAt = first.Message.FirstReceivedAt
	l.start(config.Sink{}).commit(0, first)
	l.start(config.Sink{}).commit(0, delivery("b", 1))
	l.start(config.Sink{}).commit(1, second)
}

func TestARedeliveryIsFoundUnderAnEarlierPartitioning(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).commit(0, delivery("a", 1))
	l.editMetadata(`"default-spec-id":0`, `"default-spec-id":1`, `"partition-specs":[`, `"partition-specs":[{"spec-id":1,"fields":[]},`)
	l.start(config.Sink{}).commit(1, delivery("a", 2), delivery("b", 2))
}

// editMetadata replaces pairs of texts in the current metadata file.
func (l *lake) editMetadata(pairs ...string) {
	file := l.metadata().File
	content, err := l.files.ReadAll(l.Context(), file)
	l.must(err)
	edited := strings.NewReplacer(pairs...).Replace(string(content))
	l.must(l.files.PutBytes(l.Context(), file, []byte(edited)))
}

func TestRecoveryReadsOnlyTheFilesThatMayHaveTheMessage(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{})
	sentLater := func(id string, by time.Duration) capture.Item {
		item := delivery(id, 1)
		item.Message.SentAt = item.Message.SentAt.Add(by)
		return item
	}
	old := delivery("received long before", 1)
	old.Message.FirstReceivedAt = old.Message.FirstReceivedAt.Add(-time.Minute)
	for _, item := range []capture.Item{old, sentLater("on another day", 48*time.Hour), sentLater("at another time", time.Minute), delivery("a", 1)} {
		r.commit(0, item)
	}
	read := func() (count int) {
		for _, file := range l.liveFiles() {
			if r.destination.cache.Take(file.FilePath()) != nil {
				count++
			}
		}
		return count
	}
	if n := read(); n != 0 {
		t.Errorf("first deliveries read %d files", n)
	}
	r.commit(1, delivery("a", 2))
	if n := read(); n != 1 {
		t.Errorf("a redelivery read %d files, want 1", n)
	}
}

func TestAFileWithTooManyFingerprintsIsSearchedWithoutHoldingThem(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).commit(0, delivery("a", 1), delivery("b", 1), delivery("c", 1))
	l.start(config.Sink{Dedupe: new(false)}).commit(0, delivery("d", 1), delivery("e", 1), delivery("f", 1))
	r := l.start(config.Sink{})
	r.destination.maxCached = 2
	r.commit(2, delivery("b", 2), delivery("f", 2), delivery("new", 2))
	r.wantFilesRead(0)
}

func TestNothingIsCommittedUncheckedWhileTheFilesMayNotBeRead(t *testing.T) {
	var denied atomic.Bool
	l := newLake(t)
	bucket := buckettest.Start(t).Behind(func(w http.ResponseWriter, r *http.Request) bool {
		refused := denied.Load() && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/data/")
		if refused {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		}
		return refused
	})
	l.location = "s3://" + buckettest.Name + "/table"
	l.files = storage.New(storage.Options{Bucket: func(context.Context, string) (*object.Bucket, error) { return bucket, nil }})
	early := l.start(config.Sink{})
	l.start(config.Sink{}).commit(0, delivery("a", 1))

	denied.Store(true)
	l.wantRefusal(config.Sink{}, "set dedupe to false")
	early.wantEndOf(delivery("a", 2), "set dedupe to false")
	l.start(config.Sink{Dedupe: new(false)}).commit(0, delivery("b", 2))
	denied.Store(false)
	l.wantCount(2)
}

func TestADamagedFileCountsAsEmpty(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).commit(0, delivery("a", 1))
	file := l.liveFiles()[0]
	l.must(os.WriteFile(filepath.Join(l.dir, "data", filepath.Base(file.FilePath())), bytes.Repeat([]byte("x"), int(file.FileSizeBytes())), 0o600))
	l.start(config.Sink{}).commit(0, delivery("a", 2))
}

func TestAFileThatWasStagedADayAgoIsWrittenAgain(t *testing.T) {
	l := newLake(t)
	d := l.open(config.Sink{}).destination
	staged, err := d.Stage(t.Context(), &sink.Batch{Records: []*sink.Record{{Key: "a", Document: []byte(`{"n":1}`)}}})
	l.must(err)
	f := staged.(*stagedBatch).files[0]
	old := f.DataFile
	f.writtenAt = f.writtenAt.Add(-maxStagedAge)
	l.must(d.Commit(t.Context(), uuid.New(), []sink.Staged{staged}))
	l.must(d.Close())
	l.wantRows(`{"n":1}`)
	if _, ours := datafile.OriginOf(l.liveFiles()[0].FilePath()); !ours || l.liveFiles()[0].FilePath() == old.FilePath() {
		t.Error("the old file was committed")
	}
}
