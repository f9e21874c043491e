package send

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	return must(unicode.UTF16(order, bom).NewEncoder().String(text))
}

// read returns the messages before the first error.
func read(flags Flags, from io.Reader) (messages []*message, inputErr error) {
	for m, err := range must(NewTemplate(flags, false)).Lines(from).messages() {
		if err != nil {
			return messages, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "é 😀\n same \n same \n"
	for name, file := range map[string]string{
		"clean":           clean,
		"no last newline": strings.TrimSuffix(clean, "\n"),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines":     "\n" + strings.ReplaceAll(clean, "\n", "\n \t\r\n\n"),
		"joined BOMs":     byteOrderMark + strings.ReplaceAll(clean, "\n", "\n"+byteOrderMark),
		"UTF-16LE":        utf16(unicode.LittleEndian, unicode.UseBOM, clean),
		"joined UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM, "é 😀\r\n") + utf16(unicode.BigEndian, unicode.UseBOM, " same \r\n same "),
	} {
		messages, err := read(Flags{}, iotest.OneByteReader(strings.NewReader(file)))
		var got []byte
		for _, m := range messages {
			got = append(append(got, m.Body...), '\n')
		}
		if string(got) != clean || err != nil {
			t.Errorf("%s gave %q and %v", name, got, err)
		}
	}
}

func TestNothingIsSilentlyMisread(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write([]byte("{}\n")))
	must(0, zipper.Close())
	byID := Flags{GroupFrom: "/a~1b/0"}

	for _, c := range []struct {
		flags      Flags
		file, want string
	}{
		{Flags{}, "ok\r\n\r\ncaf\xe9", "line 3 is not UTF-8 (byte 4 is 0xE9)"},
		{Flags{}, byteOrderMark + "caf\xe9", "line 1 is not UTF-8"},
		{Flags{}, "\xfcber", "line 1 is not UTF-8"},
		{Flags{}, "\xffa", "line 1 is not UTF-8"},
		{Flags{}, utf16(unicode.LittleEndian, unicode.IgnoreBOM, "é\n"), "UTF-16 with no byte order mark"},
		{Flags{}, "\xff\xfe\x00\x00a\x00\x00\x00", "UTF-32"},
		{Flags{}, zipped.String(), "line 1 is gzip data"},
		{Flags{}, "\x1b[2J", "line 1 has the character U+001B"},
		{Flags{}, "a" + byteOrderMark + "b", "line 1 has a byte order mark in its middle"},
		{Flags{}, "{}" + byteOrderMark + "{}", "line 1 has a byte order mark in its middle"},
		{Flags{}, "{\n  \"a\": 1\n}\n", "line 1 is only the start of a JSON value"},
		{Flags{}, "{},\n{}", "line 1 has more text after its JSON value"},
		{Flags{}, "{}\n{a}", "line 2 is not JSON (unexpected 'a' at column 2)"},
		{Flags{}, `{"format":"source-sqs-recording","version":1,"queue":"q"}`, "line 1 is the header of a recording"},
		{Flags{}, "Orders\n{}", "line 2 is a JSON object, though the first line is not"},
		{Flags{}, strings.Repeat("[", sqsmodel.MaxBytes), "line 1 is JSON of more than 10,000 levels"},
		{Flags{ContentType: new("Application/LD+JSON; charset=utf-8")}, "hello", "line 1 is not JSON"},
		{Flags{RoutingKey: "k"}, strings.Repeat("x", sqsmodel.MaxBytes), "line 1 is 1048593 bytes with its attributes"},
		{byID, `{"a/b":[1]}` + "\n" + `{"a/b":[null]}`, `line 2 has no string or number at "/a~1b/0"`},
		{byID, `{"a/b":["\u009b2J"]}`, `no space, not "\u009b2J"`},
		{byID, "hello", "line 1 is not JSON, which --group-from needs"},
	} {
		if _, err := read(c.flags, strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gave %v, want %q", c.file, err, c.want)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestALongLineIsRefusedBeforeItEnds(t *testing.T) {
	_, err := read(Flags{}, io.MultiReader(strings.NewReader("a\n"), endless(' ')))
	if err == nil || !strings.Contains(err.Error(), "line 2 is longer than") {
		t.Error(err)
	}

	var numbers []int
	for l := range readLines(strings.NewReader(strings.Repeat("x", 3<<20) + "\r\nb")) {
		if numbers = append(numbers, l.number); len(l.text) > sqsmodel.MaxBytes+readBuffer {
			t.Errorf("%d bytes of a line were held", len(l.text))
		}
	}
	if !slices.Equal(numbers, []int{1, 2}) {
		t.Errorf("read lines %v", numbers)
	}
}

func TestALineCutByAFailedReadIsNotSent(t *testing.T) {
	messages, err := read(Flags{}, io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrClosedPipe)))
	if len(messages) != 1 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %d messages and %v", len(messages), err)
	}
}

func TestTheDefaultContentTypeGivesWayToSQSsLimits(t *testing.T) {
	ten := strings.Fields("a=1 b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1 j=1")
	for _, c := range []struct {
		flags      Flags
		body, want string
	}{
		{Flags{}, " [1]", jsonType},
		{Flags{}, "1", textType},
		{Flags{ContentType: new("text/csv")}, "{", "text/csv"},
		{Flags{ContentType: new("")}, "{", ""},
		{Flags{}, strings.Repeat("x", sqsmodel.MaxBytes), ""},
		{Flags{Attributes: ten[:9]}, "x", textType},
		{Flags{Attributes: ten}, "x", ""},
	} {
		var got string
		for _, a := range must(read(c.flags, strings.NewReader(c.body+"\r\n")))[0].Attributes {
			if a.Name == "contentType" {
				got = string(a.Value)
			}
		}
		if got != c.want {
			t.Errorf("%.10q with %+v is %q, want %q", c.body, c.flags, got, c.want)
		}
	}
}

// wantTaken fails if the server would refuse a message.
func wantTaken(t *testing.T, messages []*message) {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	url := must(server.CreateQueue("q", nil))
	for _, m := range messages {
		if err := must(sqsapi.NewSender(server.Client()).SendBatch(t.Context(), url, []sqsapi.SendEntry{m.SendEntry}))[0].Err; err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\n\r\rb\n\n"+byteOrderMark+"c", true)
	f.Add("\xff\xfea\x00\n\x00", false)
	ending := regexp.MustCompile("\r\n|\r|\n")
	f.Fuzz(func(t *testing.T, file string, trickle bool) {
		var from io.Reader = strings.NewReader(file)
		if trickle {
			from = iotest.OneByteReader(from)
		}
		messages, err := read(Flags{}, from)
		wantTaken(t, messages)
		if err != nil || file != "" && file[0] >= 0xFE {
			return
		}
		for i, text := range ending.Split(strings.ToValidUTF8(file, ""), -1) {
			if text = strings.TrimLeft(text, byteOrderMark); strings.Trim(text, " \t") == "" {
				continue
			}
			if len(messages) == 0 || messages[0].lines.first != i+1 || string(messages[0].Body) != text {
				t.Fatalf("line %d was misread", i+1)
			}
			messages = messages[1:]
		}
		if len(messages) > 0 {
			t.Fatalf("%q was made up", messages[0].Body)
		}
	})
}

func FuzzFlags(f *testing.F) {
	f.Add("n:number.int=-1.5e3", "/a/0", `{"a":[12345678901234567890]}`)
	f.Add("b:Binary=AP8=", "/~0/", `{"~":{"":"x"}}`)
	f.Fuzz(func(t *testing.T, attribute, pointer, body string) {
		flags := Flags{Attributes: []string{attribute}, GroupFrom: pointer}
		if _, err := NewTemplate(flags, false); err == nil {
			messages, _ := read(flags, strings.NewReader(body))
			wantTaken(t, messages)
		}
	})
}
