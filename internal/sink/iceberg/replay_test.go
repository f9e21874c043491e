package icebergsink

import (
	"fmt"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/config"
)

// archived returns a stored document, whose message was sent that many minutes after the others.
func archived(id string, minutes int) capture.Item {
	item := delivery(id, 0)
	item.Message.FirstReceivedAt, item.Message.SentAt = time.Time{}, item.Message.SentAt.Add(time.Duration(minutes)*time.Minute)
	return item
}

func (r *replica) wantFilesRead(want int) {
	r.Helper()
	read := 0
	for _, file := range r.liveFiles() {
		if r.destination.cache.Take(file.FilePath()) != nil {
			read++
		}
	}
	if read != want {
		r.Errorf("%d files were read, want %d", read, want)
	}
}

func TestAReplaySkipsRowsOfAnyAge(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).commit(0, delivery("captured", 1))
	l.replays = true
	timeless := archived("timeless", 0)
	timeless.Message.SentAt = time.Time{}
	l.start(config.Sink{}).commit(1, archived("captured", 0), archived("a", 1), archived("", 1), timeless)
	l.start(config.Sink{}).commit(2, archived("a", 1), archived("b", 1), archived("", 1), timeless)
	l.start(config.Sink{Dedupe: new(false)}).commit(0, archived("a", 1))
	l.wantCount(7)
}

func TestAReplayIntoANewTableReadsNoFile(t *testing.T) {
	l := newLake(t)
	l.replays = true
	r := l.start(config.Sink{})
	for n := range 12 {
		r.commit(0, archived(fmt.Sprint(n), 0))
	}
	l.compact()
	r.commit(1, archived("0", 0), archived("new", 0))
	r.wantFilesRead(0)
	l.start(config.Sink{}).commit(2, archived("0", 0), archived("new", 0))
}

func TestAReplayReadsOnlyTheFilesOfOthersThatMayHaveItsRows(t *testing.T) {
	l := newLake(t)
	l.replays = true
	first, second := l.start(config.Sink{}), l.start(config.Sink{})
	for _, minutes := range []int{0, 5, 3000} {
		first.commit(0, archived("a", minutes))
	}
	second.commit(0, archived("b", 5))
	second.commit(1, archived("a", 5), archived("c", 5))
	second.wantFilesRead(1)
}

func TestReplaysThatRaceStoreARowOnce(t *testing.T) {
	l := newLake(t)
	l.replays = true
	slow, quick := l.start(config.Sink{}), l.start(config.Sink{})
	slow.commit(0, archived("first", 0))
	slow.nextFiles.Store(before(func() { quick.commit(0, archived("a", 1)) }))
	slow.commit(1, archived("a", 1), archived("b", 1))
	l.wantCount(3)
}
