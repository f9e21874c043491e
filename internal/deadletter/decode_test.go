package deadletter

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"source-sqs/document"
	"source-sqs/internal/sink"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sectionOf(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// decode returns a file's entries, and checks that each can be read again from its span.
func decode(t *testing.T, file []byte) (entries []Entry, err error) {
	t.Helper()
	err = withContent(t.Context(), sectionOf(file), func(c *Content) {
		err := c.Each(t.Context(), func(e Entry) error {
			entries = append(entries, e)
			again, err := c.At(e.Span)
			if again.Position = len(entries); !reflect.DeepEqual(again, e) {
				t.Errorf("the entry %+v is read again as %+v", e, again)
			}
			return err
		})
		if err != nil || len(entries) != c.Len {
			t.Errorf("read %d of %d entries: %v", len(entries), c.Len, err)
		}
	})
	return entries, err
}

func lettersOf(entries []Entry) (letters []sink.Letter) {
	for _, e := range entries {
		letters = append(letters, e.Letter)
	}
	return letters
}

func TestDataPreppersFileAsEditorsSaveIt(t *testing.T) {
	want := []sink.Letter{
		{Plugin: "opensearch", Target: "orders", ID: "a1", Status: 400, Reason: "failed to parse", Document: []byte(`{"n":1.10,"s":"é <b>"}`)},
		{Plugin: "opensearch", Target: "orders", Reason: "no index name", Document: []byte(`{"n":2}`)},
		{Plugin: "opensearch", Target: "orders", ID: "a3", Status: 404, Reason: "not found"},
		{Plugin: "sqs", Reason: "too long", Document: []byte(`{"body":"plain text"}`), Original: &document.Message{Body: []byte("plain text")}},
	}
	clean := must(os.ReadFile("testdata/data-prepper.json"))
	var indented bytes.Buffer
	if err := json.Indent(&indented, clean, "", "\t"); err != nil {
		t.Fatal(err)
	}
	windows := bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n"))
	for name, content := range map[string][]byte{
		"clean":    clean,
		"array":    clean[bytes.IndexByte(clean, '[') : bytes.LastIndexByte(clean, ']')+1],
		"BOM":      append([]byte("\uFEFF"), windows...),
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(windows)),
	} {
		if entries, err := decode(t, content); err != nil || !reflect.DeepEqual(lettersOf(entries), want) {
			t.Errorf("%s gives %+v, %v", name, lettersOf(entries), err)
		}
	}
}

func TestEmptyFiles(t *testing.T) {
	for _, content := range []string{"", "\uFEFF\r\n", "[]", `{"dlqObjects":[]}`} {
		if entries, err := decode(t, []byte(content)); err != nil || len(entries) > 0 {
			t.Errorf("%q gives %v, %v", content, entries, err)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	for content, want := range map[string]string{
		"[\n{\"failedData\":":                 "line 2",
		"[]\n[]":                              "line 2 follows the end",
		"[\"caf\xe9\"]":                       "not UTF-8",
		`{}`:                                  "must be an array",
		`{"dlqObjects":null}`:                 "must be an array",
		`{"dlqObjects":[],"dlqObjects":[{}]}`: "nothing else",
		`[{"failedData":{}},7]`:               "entry 2 is not an object",
		`[{"n":1}]`:                           "entry 1 has no failedData",
		`[{"failedData":{"status":"400"}}]`:   `"status" has a string where a whole number is expected`,
		`[{"failedData":{"original":{"body":{"binaryValue":"?"}}}}]`: "a binary value is not base64",
		"[\n{'a':1}]":                      `it is not JSON: entry 1, from line 2: invalid character '\''`,
		`{"n":1,"_meta":{}}`:               "a sink's archive",
		"{\"_meta\":{}}\n{\"_meta\":{}}\n": "a sink's archive",
		"\x1f\x8b\x08":                     "gzip",
		strings.Repeat("[", 10_002):        "line 1: the JSON is nested more than 10,000 levels deep",
	} {
		if _, err := decode(t, []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", content, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/data-prepper.json")))
	f.Add([]byte(`[{"failedData":{"data":[1],"original":{"body":{"binaryValue":"/w=="},"attributes":[{"name":"a"}]}}}]`))
	f.Fuzz(func(t *testing.T, content []byte) {
		entries, err := decode(t, content)
		if err == nil && bytes.HasPrefix(content, []byte("[")) && !json.Valid(content) {
			t.Errorf("%q is accepted, but is not JSON", content)
		}
		for _, e := range entries {
			if !bytes.Equal(compactObject(e.Document), e.Document) || compactObject(e.JSON) == nil {
				t.Errorf("the document %q, of %q, is not one compact object", e.Document, e.JSON)
			}
		}
	})
}

func FuzzAMessageSurvivesItsLetter(f *testing.F) {
	f.Add([]byte("{ \"a\": \"<\u2028>\" }\r\n"), []byte("text"), false)
	f.Add([]byte("\xff"), []byte{0, 0xfe}, true)
	f.Fuzz(func(t *testing.T, body, value []byte, wrapped bool) {
		if len(body) == 0 || len(value) == 0 {
			t.Skip("SQS has no empty body or attribute")
		}
		message := &document.Message{Body: body, GroupID: "g", Attributes: []document.Attribute{
			{Name: "b", DataType: "Binary.x", Value: value}, {Name: "s", DataType: "String", Value: value},
		}}
		want := []sink.Letter{{Plugin: "sqs", Target: "q", ID: "id", Reason: "no", Document: new(document.Encoder).Append(nil, "url", message), Original: message}}
		entries, err := decode(t, must(encode(want, "p", time.Now(), wrapped)))
		if err != nil || !reflect.DeepEqual(lettersOf(entries), want) {
			t.Errorf("got %+v, %v; want %+v", lettersOf(entries), err, want)
		}
	})
}
