package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

func TestPartitionsShareAFewOpenFiles(t *testing.T) {
	const values = 3 * maxOpenFiles
	dir := t.TempDir()
	p := start(t, dir+"/n=%{.n}", config.Sink{})
	p.commit(0, values)
	p.commit(0, values)
	p.mu.Lock()
	if open := slices.DeleteFunc(slices.Clone(p.byUse), func(u *unfinishedFile) bool { return u.file == nil }); len(open) > maxOpenFiles {
		t.Errorf("%d files are open", len(open))
	}
	p.mu.Unlock()
	if files := glob(t, dir, "*/*"); len(files) != values {
		t.Errorf("%d values have %d files", values, len(files))
	}

	start(t, dir+"/n=%{.n}", config.Sink{}) // finishes the closed files
	p.commit(0, values)
	p.stop()
	for n := range values {
		wantFinished(t, fmt.Sprint(dir, "/n=", n), strings.Repeat(lines(n, n+1), 3))
	}
}

func TestUnfinishedFilesAreBoundedAndFinishedAtTheNextStart(t *testing.T) {
	const values = maxUnfinishedFiles + 5
	dir := t.TempDir()
	p := start(t, dir+"/a%{.n}/b/%{.n}/", config.Sink{})
	p.commit(0, values)
	p.die()
	if left := glob(t, dir, "*/b/*/*.unfinished"); len(left) != maxUnfinishedFiles {
		t.Errorf("%d files are unfinished", len(left))
	}
	start(t, dir+"/a%{.n}/b/%{.n}/", config.Sink{})
	for n := range values {
		wantFinished(t, fmt.Sprint(dir, "/a", n, "/b/", n), lines(n, n+1))
	}
}

func TestOnlyFieldsLimitTheRecordsOfABatch(t *testing.T) {
	for dir, want := range map[string]int{"out": 0, "out/%{queue}": 0, "out/%{.n}": maxPartitionedRecords} {
		if got := unchecked(t, dir).Traits().MaxRecords; got != want {
			t.Errorf("%s takes %d records at most, want %d", dir, got, want)
		}
	}
}

func TestAValueThatCannotBeAFolderIsRejectedAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/1", nil, 0o666))
	p := start(t, dir+"/%{.n}", config.Sink{})
	bad, good := &sink.Record{Document: []byte(`{"n":1}`)}, &sink.Record{Document: []byte(`{"n":2}`)}
	must(t, p.Write(t.Context(), &sink.Batch{Records: []*sink.Record{bad, good}}))
	if _, rejected := errors.AsType[*reject.Error](bad.Failure()); !rejected || good.Failure() != nil {
		t.Errorf("the failures are %v and %v", bad.Failure(), good.Failure())
	}
	p.stop()
	wantFinished(t, dir+"/2", lines(2, 3))
}

func TestRawFilesLoadAfterACrash(t *testing.T) {
	const body = "a\r\n\u2028é😀<\"\\"
	record := func(queue, id string) *sink.Record {
		return &sink.Record{QueueURL: "http://127.0.0.1/1/" + queue, Document: []byte(`{}`), Message: &document.Message{
			ID: id, Body: []byte(body), SentAt: time.UnixMilli(1700000000123), GroupID: "g", DeduplicationID: id, SequenceNumber: id,
			Attributes: []document.Attribute{{Name: "b", DataType: "Binary.x", Value: []byte{0, 255}}, {Name: "n", DataType: "Number", Value: []byte("1.50")}},
		}}
	}
	inBothFormats(t, func(t *testing.T, c config.Sink) {
		dir := t.TempDir()
		c.Format = config.FormatRaw
		p := start(t, dir, c)
		for _, id := range []string{"1", "2", "1"} { // the last is a redelivery
			must(t, p.Write(t.Context(), &sink.Batch{Records: []*sink.Record{record("a.fifo", id), record("b.fifo", id)}}))
		}
		_, err := p.byUse[0].file.Write([]byte{0x1f})
		must(t, err)
		p.die()
		start(t, dir, c)

		server, files := localsqs.New(localsqs.Options{}), glob(t, dir, "*"+p.names.extension)
		if len(files) != 2 {
			t.Fatalf("two queues have the files %v", files)
		}
		for _, path := range files {
			data, err := os.ReadFile(path)
			must(t, err)
			_, err = server.Load(bytes.NewReader(data), filepath.Base(path))
			must(t, err)
			reader, err := recording.NewFileReader(bytes.NewReader(data), "messages")
			must(t, err)
			var m types.Message
			for _, id := range []string{"1", "2"} {
				m, err = reader.Read()
				must(t, err)
				if *m.MessageId != id || *m.Body != body || m.Attributes["SentTimestamp"] != "1700000000123" || m.Attributes["MessageGroupId"] != "g" ||
					string(m.MessageAttributes["b"].BinaryValue) != "\x00\xff" || *m.MessageAttributes["n"].StringValue != "1.50" {
					t.Errorf("message %s was recorded as %+v", id, m)
				}
			}
			if _, err := reader.Read(); !errors.Is(err, io.EOF) {
				t.Errorf("after two messages comes %v", err)
			}
		}
	})
}
