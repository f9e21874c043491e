package format

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
)

func written(text string, open func(io.Writer) io.WriteCloser) string {
	var b bytes.Buffer
	w := open(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func zlibbed(text string) string {
	return written(text, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) })
}

func length(text string) string { return string(binary.BigEndian.AppendUint32(nil, uint32(len(text)))) }

func snappyBlock(text string) string {
	block := string(snappy.Encode(nil, []byte(text)))
	return length(block) + block
}

const javaHeader = snappyJavaMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"

// zipped takes names and contents in turn.
func zipped(files ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 0; i < len(files); i += 2 {
		header := &zip.FileHeader{Name: files[i], Method: zip.Deflate}
		if files[i] == "encrypted" {
			header.Flags = 1
		}
		file, _ := w.CreateHeader(header)
		_, _ = io.WriteString(file, files[i+1])
	}
	_ = w.Close()
	return b.String()
}

// compressors can each compress "one" and "two".
var compressors = map[string]func(string) string{
	"gzip": gzipped, "zstd": zstded, "zlib": zlibbed,
	"snappy framed": func(text string) string {
		return written(text, func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) })
	},
	"snappy java":   func(text string) string { return javaHeader + snappyBlock(text[:1]) + snappyBlock(text[1:]) },
	"snappy hadoop": func(text string) string { return length(text) + snappyBlock(text[:1]) + snappyBlock(text[1:]) },
	"bzip2": func(text string) string {
		return map[string]string{
			"one": "\x42\x5a\x68\x31\x31\x41\x59\x26\x53\x59\xbb\x70\x1b\x10\x00\x00\x01\x01\x00\x02\x01\xa0\x00\x21\x98\x19\x81\x61\x77\x24\x53\x85\x09\x0b\xb7\x01\xb1\x00",
			"two": "\x42\x5a\x68\x31\x31\x41\x59\x26\x53\x59\xcd\xdc\x8d\x9a\x00\x00\x00\x81\x80\x00\x00\x84\x80\x20\x00\x21\x98\x19\x84\x61\x77\x24\x53\x85\x09\x0c\xdd\xc8\xd9\xa0",
		}[text]
	},
}

// describe gives each line of an object as [entry:]text, and each rejection as [entry:]!reason.
func describe(t testing.TB, mode Mode, in Input) (string, error) {
	t.Helper()
	held := 0
	in.Reserve = func(change int) error { held += change; return nil }
	mode.Kind = KindLines
	var pieces []string
	err := new(Splitter).Object(mode, in, nil, func(p *Piece) error {
		text := string(p.Data)
		if p.Err != nil {
			text = "!" + p.Err.Error()
		}
		if p.Choice.Entry != "" {
			text = p.Choice.Entry + ":" + text
		}
		pieces = append(pieces, text)
		return nil
	})
	if held != 0 {
		t.Errorf("%d reservations were not released", held)
	}
	return strings.Join(pieces, "|"), err
}

func stream(content string) Input { return Input{Stream: strings.NewReader(content)} }

func TestMembers(t *testing.T) {
	for name, compress := range compressors {
		for between, want := range map[string]string{"": "onetwo", "\n": "one|two", "\r\n": "one|two"} {
			content := compress("one") + between + compress("two") + between
			for _, in := range []Input{stream(content), stream(gzipped(content)), {Stream: iotest.OneByteReader(strings.NewReader(content))}} {
				if got, err := describe(t, Mode{}, in); got != want || err != nil {
					t.Errorf("%s with %q: got %q, %v", name, between, got, err)
				}
			}
		}
	}
}

func TestCompressedBodies(t *testing.T) {
	bodies := map[string]string{"zip": zipped("a", "one"), "snappy bare": snappyBlock("one")[4:]}
	for name, compress := range compressors {
		bodies[name] = compress("one") + "\n"
	}
	for name, body := range bodies {
		step, got := strings.Fields(name)[0], ""
		err := new(Splitter).Body(Mode{}, []byte(based(body)), []string{"base64", step}, nil, func(p *Piece) error {
			got += fmt.Sprintf("%s %s", p.Data, p.Choice.Compression)
			return p.Err
		})
		if got != "one ["+step+"]" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestTruncationAndFailureAreToldApart(t *testing.T) {
	contents := map[string]string{"zip": zipped("a", "one")}
	for name, compress := range compressors {
		contents[name] = compress("one")
	}
	broken := errors.New("broken")
	for name, content := range contents {
		for cut := len(content) - 3; cut < len(content); cut++ {
			_, err := describe(t, Mode{}, stream(content[:cut]))
			if _, ok := errors.AsType[*DecodeError](err); !ok {
				t.Errorf("%s cut at %d: got %v", name, cut, err)
			}
		}
		long := strings.Repeat(content, 1000)
		for cut := 2 * sampleSize; cut < 2*sampleSize+len(content); cut++ {
			if name == "bzip2" && cut%8 != 0 { // each stream allocates a block
				continue
			}
			_, err := describe(t, Mode{}, Input{Stream: io.MultiReader(strings.NewReader(long[:cut]), iotest.ErrReader(broken))})
			if _, fault := errors.AsType[*DecodeError](err); fault || !errors.Is(err, broken) {
				t.Errorf("%s failing at %d: got %v", name, cut, err)
			}
		}
	}
}

func TestTextThatStartsLikeCompression(t *testing.T) {
	for _, start := range []string{"x^", "x^2 + y^2", "HKD,12", "8O", "(S)", "hCard", "XG", "BZh", "BZh9", "BZh91AY&SY is a header", "ORCHID", "PK", "xک"} {
		for _, text := range []string{start, start + strings.Repeat(" and so on", 1000)} {
			if got, err := describe(t, Mode{}, Input{Name: "a.snappy", Stream: strings.NewReader(text)}); got != text || err != nil {
				t.Errorf("%.30q: got %.30q, %v", text, got, err)
			}
		}
	}
}

func TestZip(t *testing.T) {
	damaged := []byte(zipped("a", "one", "b", "two"))
	damaged[31] = 0xff
	for content, want := range map[string]string{
		zipped(): "",
		zipped("d/", "", "d/b", "1\n2", "__MACOSX/d/._b", "x", "d/.DS_Store", "x", "a.gz", gzipped("3")): "d/b:1|d/b:2|a.gz:3",
		zipped("in.zip", zipped("caf\x82", "1")):                                                         "in.zip/café:1",
		gzipped(zipped("a", "1")):                                                                        "a:1",
		zipped("a", "1") + "\r\n" + zipped("b", "2") + "\n":                                              "a:1|b:2",
		zipped("a", "1") + zipped("b", "2"):                                                              "a:1|b:2",
		zipped("encrypted", "1", "b", "2"):                                                               "encrypted:!cannot decode zip: file 1 of the zip: it is encrypted: zip it without a password|b:2",
		zipped("a", gzipped("1")[:5], "b", "2"):                                                          "a:!cannot decode gzip: file 1 of the zip: the data is truncated|b:2",
		string(damaged):                                                                                  "a:!cannot decode zip: file 1 of the zip: flate: corrupt input before offset 1|b:two",
	} {
		ranged := stream(content)
		ranged.Ranges = func() (*io.SectionReader, error) {
			return io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), nil
		}
		for _, in := range []Input{stream(content), ranged} {
			if got, err := describe(t, Mode{}, in); got != want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	}
	if _, err := unpacked(strings.NewReader(zipped("a", "1", "b", "2")), nil, nil); !errors.Is(err, errZipUnsplit) {
		t.Errorf("two files with no split: got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	claiming := func(entries int, size uint64) string {
		var b bytes.Buffer
		w := zip.NewWriter(&b)
		for range entries {
			_, _ = w.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: size})
		}
		_ = w.Close()
		return b.String()
	}
	for content, want := range map[string]string{
		"\xfd7zXZ\x00":        "(xz)",
		"\x04\x22\x4d\x18":    "(lz4)",
		"Obj\x01":             "(Avro)",
		"ORC\x11\x00\x00\x0a": "(ORC)",
		"a\x00b\x00":          "set encoding to utf-16le",
		gzipped("a" + strings.Repeat("\x00", 256) + "ustar\x0000"): "(tar)",
		zipped("[Content_Types].xml", "", "xl/workbook.xml", ""):   "xlsx",
		zipped("a", "1") + zipped("b", "2")[:40]:                   "truncated",
		claiming(3, 100<<20):                                       "1,000 times",
		claiming(maxZipEntries+1, 0):                               "100,000 entries",
		strings.Repeat(zstded(strings.Repeat("x", 1<<20)), 257):    "1,000 times",
		javaHeader + "\x7f\xff\xff\xff":                            "32 MiB",
		javaHeader + "\x00\x00\x00\x05\xff\xff\xff\xff\x07":        "32 MiB",
	} {
		if got, err := describe(t, Mode{}, stream(content)); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%.20q: got %.200q, %v; want %q", content, got, err, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	invalid := "!line 2 " + errNotUTF8.Error()
	for _, e := range []struct{ name, content, want string }{
		{"utf8", "\ufffd\n\xe9\nb", "\ufffd|" + invalid + "|b"},
		{"Latin-1", "V\xe4xj\xf6 \x80", "Växjö €"},
		{"ascii", "a\n\xe9\nb", "a|" + invalid + "|b"},
		{"cp850", "\x82", "é"},
		{"windows-1252", "\ufeffé", "é"},
		{"windows-1252", "\xfe\xff\x00\xe9", "é"},
		{"gbk", "\xa1\xd6\n\x81\nb", "≈|" + invalid + "|b"},
		{"gb18030", "\x84\x31\xa4\x37\n\x81\nb", "\ufffd|" + invalid + "|b"},
		{"utf-16le", strings.Repeat("a\x00", 40), strings.Repeat("a", 40)},
		{"utf16le", "\xfd\xff\n\x00\x00\xd8\n\x00\xfd\xff", "\ufffd|" + invalid + "|\ufffd"},
		{"utf-8", "\xff\xfea\x00\n\x00b", "a|" + invalid},
		{"utf-16le", gzipped("a\x00") + "\n" + gzipped("b\x00"), "a|b"},
		{"utf-16", "\x00a\x00b", "!the content is binary, or UTF-16 with no byte order mark: set encoding to utf-16be"},
		{"latin1", "\xfd7zXZ", "!the content is binary (xz), not text or JSON: compress it with gzip, zstd or zip instead"},
	} {
		named, err := ParseEncoding(e.name)
		if err != nil {
			t.Fatal(e.name, err)
		}
		if got, err := describe(t, Mode{Encoding: named}, stream(e.content)); got != e.want || err != nil {
			t.Errorf("%q in %s: got %q, %v", e.content, e.name, got, err)
		}
	}
	for _, name := range []string{"klingon", "iso-2022-kr", "replacement"} {
		if _, err := ParseEncoding(name); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestAPlainBodyIsNotConvertedTwice(t *testing.T) {
	named, _ := ParseEncoding("latin1")
	for body, steps := range map[string][]string{"é": nil, based("\xe9"): {"base64"}} {
		got := ""
		err := new(Splitter).Body(Mode{Encoding: named}, []byte(body), steps, nil, func(p *Piece) error { got = string(p.Data); return p.Err })
		if got != "é" || err != nil {
			t.Errorf("%q: got %q, %v", body, got, err)
		}
	}
}

func FuzzObject(f *testing.F) {
	for _, compress := range compressors {
		f.Add(compress("one") + "\n" + compress("two"))
	}
	f.Add(zipped("a", "one") + "\n" + zipped("b", gzipped("two")))
	f.Add("\xff\xfe\xfd\xff\x00\xd8a")
	f.Fuzz(func(t *testing.T, content string) {
		got, err := describe(t, Mode{}, stream(content))
		if _, fault := errors.AsType[*DecodeError](err); err != nil && !fault {
			t.Fatalf("got %v, which is not a DecodeError", err)
		}
		if slow, slowErr := describe(t, Mode{}, Input{Stream: iotest.OneByteReader(strings.NewReader(content))}); slow != got || (err == nil) != (slowErr == nil) {
			t.Fatalf("got %q, %v; but byte by byte %q, %v", got, err, slow, slowErr)
		}
	})
}

func TestZipLendsItsCSVNameToItsOnlyFile(t *testing.T) {
	in := stream(zipped("data", "a,b\n1,2\n"))
	in.Name, in.Reserve = "x.csv.zip", func(int) error { return nil }
	var got string
	err := new(Splitter).Object(Mode{Kind: KindAuto}, in, nil, func(p *Piece) error {
		got += string(p.Data)
		return p.Err
	})
	if err != nil || got != `{"a":"1","b":"2"}` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABlockOverTheMemoryLimitIsRejected(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(60 << 20))
	for step, content := range map[string][]byte{
		"snappy": binary.AppendUvarint(nil, 16<<20),
		"zstd":   []byte("\x28\xb5\x2f\xfd\x00\x70\x01\x00\x00"), // an empty frame with a window of 16 MiB
	} {
		if _, err := decodeBody(content, []string{step}, nil); err == nil || !strings.Contains(err.Error(), "GOMEMLIMIT") {
			t.Errorf("%s: got %v", step, err)
		}
	}
}
