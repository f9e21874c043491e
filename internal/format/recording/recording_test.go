package recording_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/text/encoding/unicode"

	"source-sqs/internal/format/recording"
)

const (
	header  = `{"format":"source-sqs-recording","version":1,"queue":"orders","attributes":{"VisibilityTimeout":"30"}}` + "\n"
	message = `{"MessageId":"m-1","MD5OfBody":"49f68a5c8493ec2c0bf489821c21fc3b","Body":"hi","Attributes":{"SentTimestamp":"1"},` +
		`"MessageAttributes":{"b":{"DataType":"Binary","BinaryValue":"AP8="},"s":{"DataType":"String","StringValue":"<é🚚>"}}}` + "\n"
	endingHeader = `{"format":"source-sqs-recording","version":1,"endLine":true,"queue":"orders","attributes":{"VisibilityTimeout":"30"}}` + "\n"
	end          = `{"end":true}` + "\n"
)

var another = strings.Replace(message, "m-1", "m-2", 1)

func sample() types.Message {
	return types.Message{
		MessageId: new("m-1"), MD5OfBody: new("49f68a5c8493ec2c0bf489821c21fc3b"), Body: new("hi"),
		Attributes: map[string]string{"SentTimestamp": "1"},
		MessageAttributes: map[string]types.MessageAttributeValue{
			"b": {DataType: new("Binary"), BinaryValue: []byte{0, 0xFF}},
			"s": {DataType: new("String"), StringValue: new("<é🚚>")},
		},
	}
}

func sampleHeader() recording.Header {
	return recording.Header{Queue: "orders", Attributes: map[string]string{"VisibilityTimeout": "30"}}
}

func readAll(from io.Reader) (recording.Header, []types.Message, error) {
	reader, err := recording.NewFileReader(from, "messages")
	if err != nil {
		return recording.Header{}, nil, err
	}
	var messages []types.Message
	for {
		m, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return reader.Header, messages, nil
		}
		if err != nil {
			return recording.Header{}, nil, err
		}
		messages = append(messages, m)
	}
}

func writeAll(header recording.Header, messages ...types.Message) (string, error) {
	var file strings.Builder
	writer, err := recording.NewWriter(&file, header)
	for i := 0; err == nil && i < len(messages); i++ {
		err = writer.Write(messages[i])
	}
	if err == nil {
		err = writer.End()
	}
	return file.String(), err
}

func TestWriterKeepsToVersionOneAndOmitsTheHandle(t *testing.T) {
	m := sample()
	m.ReceiptHandle = new("handle")
	want := endingHeader + strings.Replace(message, "é🚚", `\u00e9\ud83d\ude9a`, 1) + end
	if got, err := writeAll(sampleHeader(), m); err != nil || got != want {
		t.Errorf("wrote %s(%v), want %s", got, err, want)
	}
}

func TestWriterKeepsControlsOffATerminal(t *testing.T) {
	const body = "\x1b[2J\x7f\u009b2J\u202e\r"
	file, err := writeAll(sampleHeader(), types.Message{MessageId: new("m"), Body: new(body)})
	if err != nil || strings.ContainsFunc(file, func(r rune) bool { return r != '\n' && r < ' ' || r > '~' }) {
		t.Errorf("wrote %q (%v)", file, err)
	}
	if _, messages, err := readAll(strings.NewReader(file)); err != nil || *messages[0].Body != body {
		t.Errorf("read back %+v (%v)", messages, err)
	}
}

func TestRecordingCutAnywhereIsRefused(t *testing.T) {
	whole := strings.TrimSpace(endingHeader + message + another + end)
	for length := range len(whole) {
		if _, messages, err := readAll(strings.NewReader(whole[:length])); err == nil {
			t.Errorf("%d of %d bytes were read as %d messages", length, len(whole), len(messages))
		}
	}
}

func TestWriterRefusesADamagedBody(t *testing.T) {
	for body, want := range map[string]string{"ho": "MD5OfBody", "h\xff": "not UTF-8"} {
		m := sample()
		m.Body = &body
		if got, err := writeAll(sampleHeader(), m); err == nil || !strings.Contains(err.Error(), want) || got != endingHeader {
			t.Errorf("body %q: wrote %s(%v)", body, got, err)
		}
	}
}

func TestReaderTakesFilesAsTheyAreSaved(t *testing.T) {
	clean := endingHeader + message + another + end
	second := sample()
	second.MessageId = new("m-2")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for name, file := range map[string]string{
		"clean":            clean,
		"no end promised":  header + message + another,
		"byte order mark":  "\uFEFF" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", " \n\t\n"),
		"no final newline": strings.TrimSpace(clean),
		"upper-case MD5":   strings.ReplaceAll(clean, "49f68a5c", "49F68A5C"),
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
	} {
		got, messages, err := readAll(strings.NewReader(file))
		for _, m := range messages {
			*m.MD5OfBody = strings.ToLower(*m.MD5OfBody)
		}
		if err != nil || !reflect.DeepEqual(got, sampleHeader()) || !reflect.DeepEqual(messages, []types.Message{sample(), second}) {
			t.Errorf("%s: read %+v and %+v (%v)", name, got, messages, err)
		}
	}
}

func TestReaderNamesTheLineAndTheCause(t *testing.T) {
	edited := func(old, replacement string) string {
		return header + "\n" + strings.Replace(message, old, replacement, 1)
	}
	for _, c := range []struct{ file, want string }{
		{"\n", "the recording is empty"},
		{message, "line 1: not a recording"},
		{`{"format":"source-sqs-recording","version":2,"queue":{"name":"orders"}}`, "line 1: the recording is of version 2"},
		{`{"format":"source-sqs-recording","version":1}`, `line 1: the header has no "queue"`},
		{strings.Replace(header, "attributes", "settings", 1), `line 1: not a valid header: the field "settings" is unknown`},
		{strings.Replace(header, `:1,`, `:1.0,`, 1), `line 1: not a valid header: "version" has the number 1.0 where a whole number is expected`},
		{edited(`"1"`, `1`), `"Attributes" has a number where a string is expected`},
		{edited("AP8=", "?"), "a binary value is not base64"},
		{edited(`"hi"`, `"ho"`), "line 3: the body does not match its MD5OfBody"},
		{edited("é", "\xe9"), "line 3: the text is not UTF-8"},
		{"\uFEFF" + edited("é", "\xe9"), "line 3: the text is not UTF-8"},
		{edited(`"MessageId":"m-1",`, ""), "line 3: the message has no MessageId"},
		{edited(`"Body":"hi",`, ""), "line 3: the message has no Body"},
		{edited(`"Attributes"`, `"Headers"`), `the field "Headers" is unknown`},
		{edited("\n", message), "line 3: not a message, which is one JSON object on one line: more text follows"},
		{header + message + another + message, "line 4: the MessageId is that of line 2"},
		{header + message[:40], "line 2: the line stops in the middle"},
		{header[:50], "line 1: not a valid header, which is one JSON object on one line: the JSON ends too soon"},
		{"[" + header, "line 1: this is a JSON array"},
		{strings.ReplaceAll(header+message, "\n", "\r"), "line 1: the lines end in CR alone"},
		{endingHeader + message, "line 3: the recording is cut short"},
		{header + message + header, "line 3: a second recording begins"},
		{endingHeader + end + "\uFEFF" + endingHeader, "line 3: a second recording begins"},
		{endingHeader + end + message, "line 3: more follows"},
		{"{\n  " + header[1:], "line 1: the JSON is spread over several lines"},
		{"{\x00\"\x00", "line 1: the text is not UTF-8"},
		{header + strings.Repeat("x", 8<<20+1), "line 2: longer than 8 MiB"},
	} {
		if _, _, err := readAll(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestALineOfExactlyTheLimitIsRead(t *testing.T) {
	line := `{"MessageId":"m","Body":"hi"}`
	line += strings.Repeat(" ", 8<<20-len(line))
	for _, ending := range []string{"", "\n", "\r\n"} {
		if _, messages, err := readAll(strings.NewReader(header + line + ending)); err != nil || len(messages) != 1 {
			t.Errorf("with the ending %q: read %d messages (%v)", ending, len(messages), err)
		}
	}
}

func TestFailedReadIsNotTheEnd(t *testing.T) {
	broken := errors.New("disk fault")
	for _, before := range []string{header + message, header + message[:40]} {
		if _, _, err := readAll(io.MultiReader(strings.NewReader(before), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzReader checks that whatever can be read can be written, and then reads back to the same recording.
func FuzzReader(f *testing.F) {
	f.Add([]byte(header + message))
	f.Add([]byte(cliOutput + "null[]"))
	f.Add([]byte(endingHeader + message + end))
	f.Add([]byte("\uFEFF" + header + `{"MessageId":"m","Body":"\ud83d\ude9a"}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, file []byte) {
		header, messages, err := readAll(bytes.NewReader(file))
		if err != nil {
			return
		}
		first, err := writeAll(header, messages...)
		if err != nil {
			t.Fatal(err)
		}
		header, again, err := readAll(strings.NewReader(first))
		if err != nil || len(again) != len(messages) {
			t.Fatalf("read back %d of %d messages (%v)", len(again), len(messages), err)
		}
		if second, err := writeAll(header, again...); err != nil || second != first {
			t.Errorf("%s became %s(%v)", first, second, err)
		}
	})
}
