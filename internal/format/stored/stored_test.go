package stored

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"source-sqs/document"
	"source-sqs/internal/format/recording"
)

const (
	header  = `{"format":"source-sqs-recording","version":1,"queue":"q"}` + "\n"
	message = `{"MessageId":"m","Body":"b"}` + "\n"
)

func gzipped(text string) string {
	var file bytes.Buffer
	writer := gzip.NewWriter(&file)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return file.String()
}

func read(file string, unfinished bool) (visited string, err error) {
	err = Read(io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))), unfinished, Visitor{
		Document: func(doc []byte) error {
			if string(doc) == "{}" {
				return ErrNoMeta
			}
			visited += string(doc)
			return nil
		},
		Message: func(from recording.Header, m *document.Message, _ []string) error {
			queue := from.Queue
			visited += queue + "/" + m.ID
			return nil
		},
	})
	return visited, err
}

func TestRead(t *testing.T) {
	const like = `{"format":"source-sqs-recording","_meta":{}}`
	for name, c := range map[string]struct {
		file          string
		unfinished    bool
		want, wantErr string
	}{
		"empty":                    {},
		"lines":                    {file: "\uFEFF{ \"a\": 1 }\r\n\n[2]", want: `{"a":1}[2]`},
		"UTF-16":                   {file: "\xff\xfe1\x00", want: "1"},
		"gzip members":             {file: gzipped("1\n") + gzipped("2\n"), want: "12"},
		"a bad line":               {file: "1\n\n{\n2\n", want: "12", wantErr: "line 3: it is not a document"},
		"no _meta":                 {file: "{}\n1\n", want: "1", wantErr: "line 1: it has no _meta"},
		"cut gzip":                 {file: gzipped("123\n") + gzipped("4\n")[:11], want: "123", wantErr: "cut short"},
		"unfinished lines":         {file: "1\n2", unfinished: true, want: "1"},
		"a recording":              {file: "\n" + header + "x\n" + message, want: "q/m", wantErr: "line 3: not a message"},
		"an unfinished recording":  {file: gzipped(header+message) + gzipped(message)[:11], unfinished: true, want: "q/m"},
		"a document like a header": {file: like, want: like},
	} {
		got, err := read(c.file, c.unfinished)
		if got != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s gives %q and %v, want %q and %q", name, got, err, c.want, c.wantErr)
		}
	}
}

func FuzzAnUnfinishedFileGivesTheStartOfTheWhole(f *testing.F) {
	f.Add("12\n34\n", uint(4))
	f.Add(header+message, uint(70))
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		file := gzipped(text)
		whole, _ := read(file, false)
		if start, _ := read(file[:cut%uint(len(file))], true); !strings.HasPrefix(whole, start) {
			t.Errorf("part of the file gives %q, and all of it %q", start, whole)
		}
	})
}
