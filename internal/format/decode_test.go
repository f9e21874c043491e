package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return string(w.EncodeAll([]byte(text), nil))
}

func based(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func readAll(r io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), errors.Join(err, r.Close())
}

// unpacked returns an object's content, which must be text.
func unpacked(r io.Reader, steps []string, reserve Reserve) (text string, err error) {
	err = new(Splitter).Object(Mode{}, Input{Stream: r, Reserve: reserve}, steps, func(p *Piece) error {
		text = string(p.Data)
		return p.Err
	})
	return text, err
}

type example struct{ steps, input, want, cause string }

func (e example) check(t *testing.T, got string, err error) {
	t.Helper()
	var fault *DecodeError
	if e.cause == "" && (err != nil || got != e.want) || e.cause != "" && (!errors.As(err, &fault) || !strings.Contains(err.Error(), e.cause)) {
		t.Errorf("%s of %.30q: got %.30q, %v", e.steps, e.input, got, err)
	}
}

func TestBody(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for _, e := range []example{
		{"", "a", "a", ""},
		{"base64", "+/8=", "\xfb\xff", ""},
		{"base64", "-_\r\n8\n", "\xfb\xff", ""},
		{"base64", "YQ==\nYg==Yw", "abc", ""},
		{"base64", "YWJjZ", "", "truncated"},
		{"base64", `{"a":1}`, "", "not in that format"},
		{"base64 gzip", based(gzipped("a") + "\x00" + gzipped("b") + "\x00\x00"), "ab", ""},
		{"base64 zstd", based(zstded(large)), large, ""},
		{"gzip", gzipped(large) + "junk", "", "not in that format"},
		{"gzip", gzipped(large)[:100], "", "truncated"},
		{"gzip", gzipped("a") + "\x1f", "", "truncated"},
		{"gzip", strings.Repeat(gzipped(large), 65), "", "64 MiB"},
		{"gzip base64", strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 65), "", "64 MiB"},
		{"zstd", zstded(large)[:12], "", "truncated"},
		{"zstd", "\x28\xb5\x2f\xfd\x00\x88\x01\x00\x00", "", "window over the limit"},
	} {
		held := 0
		r, err := decodeBody([]byte(e.input), strings.Fields(e.steps), func(change int) error { held += change; return nil })
		if e.cause != "" && err == nil {
			t.Errorf("%s of %.30q: it opened", e.steps, e.input)
		}
		got, err := readAll(r, err)
		if e.check(t, got, err); held != 0 {
			t.Errorf("%s: %d reservations were not released", e.steps, held)
		}
	}
}

func TestObject(t *testing.T) {
	for _, e := range []example{
		{"gzip", "", "", ""},
		{"", "a", "a", ""},
		{"", "(", "(", ""},
		{"", "P*M", "P*M", ""},
		{"", gzipped(gzipped("a") + gzipped("b")), "ab", ""},
		{"", "\x50\x2a\x4d\x18\x00\x00\x00\x00" + zstded("a") + zstded("b"), "ab", ""},
		{"gzip", gzipped("a"), "a", ""},
		{"gzip base64", gzipped(based("a")), "a", ""},
		{"base64 gzip", gzipped(based(gzipped("a"))), "a", ""},
		{"gzip", "plain", "", "not in that format"},
		{"", gzipped("abc")[:15], "", "truncated"},
		{"", gzipped(gzipped(gzipped(gzipped(gzipped("a"))))), "", "4 times"},
	} {
		got, err := unpacked(iotest.OneByteReader(strings.NewReader(e.input)), strings.Fields(e.steps), nil)
		e.check(t, got, err)
	}
}

func TestErrorsOfTheCallerPassThrough(t *testing.T) {
	var fault *DecodeError
	for _, input := range []string{gzipped(based("abcdef")), zstded(based("abcdef")), based("abcdef")} {
		for cut := range len(input) + 1 {
			// This is what a broken download gives, and also what a decoder says of truncated content.
			r := io.MultiReader(strings.NewReader(input[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF))
			if _, err := unpacked(r, []string{"base64"}, nil); !errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, &fault) {
				t.Errorf("%q: got %v", input[:cut], err)
			}
		}
	}
	refused := errors.New("refused")
	_, err := unpacked(strings.NewReader(zstded("a")), nil, func(int) error { return refused })
	if !errors.Is(err, refused) || errors.As(err, &fault) {
		t.Errorf("got %v", err)
	}
}

// A download that ends early must never pass for the whole object.
func TestEveryTruncationIsAnError(t *testing.T) {
	for _, input := range []string{gzipped("abcdef"), zstded("abcdef")} {
		for cut := 4; cut < len(input); cut++ {
			got, err := unpacked(strings.NewReader(input[:cut]), nil, nil)
			example{input: input[:cut], cause: "truncated"}.check(t, got, err)
		}
	}
}

func FuzzBase64(f *testing.F) {
	f.Add("YQ==")
	f.Add("\xfb\xff-")
	f.Fuzz(func(t *testing.T, text string) {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			got, err := readAll(decodeBody([]byte(encoding.EncodeToString([]byte(text))), []string{"base64"}, nil))
			example{input: text, want: text}.check(t, got, err)
		}
		got, err := readAll(decodeBody([]byte(text), []string{"base64"}, nil))
		if want, invalid := base64.StdEncoding.DecodeString(text); invalid == nil {
			example{input: text, want: string(want)}.check(t, got, err)
		}
	})
}
