package parquetjson

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"source-sqs/internal/capacity"
)

func section(file []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
}

// rowsOf marks each fault with "!".
func rowsOf(t *testing.T, file []byte) (rows []string) {
	t.Helper()
	if err := Each(section(file), plenty(), func(row []byte, fault error) error {
		if fault != nil {
			row = []byte("!" + fault.Error())
		}
		rows = append(rows, string(row))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return rows
}

// want takes rows, and parts of faults after "!".
func want(t *testing.T, file []byte, rows ...string) {
	t.Helper()
	got := rowsOf(t, file)
	if len(got) != len(rows) {
		t.Fatalf("got %d rows, want %d: %.300q", len(got), len(rows), got[:min(len(got), 3)])
	}
	for i, row := range rows {
		if got[i] != row && (row[0] != '!' || got[i][0] != '!' || !strings.Contains(got[i], row[1:])) {
			t.Fatalf("row %d is\n%.2000s, want\n%.2000s", i, got[i], row)
		}
	}
}

func write[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func withFooter(pages, footer []byte) []byte {
	return slices.Concat(pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(Magic))
}

func edit(t *testing.T, file []byte, change func(*format.FileMetaData)) []byte {
	t.Helper()
	end := len(file) - 8
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	var meta format.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), file[start:end], &meta); err != nil {
		t.Fatal(err)
	}
	change(&meta)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		t.Fatal(err)
	}
	return withFooter(file[:start], footer)
}

func element(name string, repetition format.FieldRepetitionType, children int32, as ...deprecated.ConvertedType) (e format.SchemaElement) {
	e.Name, e.RepetitionType.V, e.RepetitionType.Valid = name, repetition, true
	e.NumChildren.V, e.NumChildren.Valid = children, children > 0
	e.Type.V, e.Type.Valid = format.Int64, children == 0
	if len(as) > 0 {
		e.ConvertedType.V, e.ConvertedType.Valid = as[0], true
	}
	return e
}

func TestListsOfOlderWriters(t *testing.T) {
	file := write(t, []struct{ A []int64 }{{[]int64{1, 2}}, {}})
	outer, item := element("a", format.Required, 1, deprecated.List), element("x", format.Required, 0)
	for _, c := range []struct {
		schema []format.SchemaElement
		first  string
	}{
		{[]format.SchemaElement{element("a", format.Repeated, 0)}, `[1,2]`},
		{[]format.SchemaElement{element("a", format.Repeated, 1), item}, `[{"x":1},{"x":2}]`},
		{[]format.SchemaElement{outer, element("array", format.Repeated, 0)}, `[1,2]`},
		{[]format.SchemaElement{outer, element("bag", format.Repeated, 1), item}, `[1,2]`},
		{[]format.SchemaElement{outer, element("array", format.Repeated, 1), item}, `[{"x":1},{"x":2}]`},
		{[]format.SchemaElement{outer, element("a_tuple", format.Repeated, 1), item}, `[{"x":1},{"x":2}]`},
	} {
		want(t, edit(t, file, func(m *format.FileMetaData) { m.Schema = append(m.Schema[:1], c.schema...) }), `{"a":`+c.first+`}`, `{"a":[]}`)
	}
}

type pair struct{ A, B string }

func TestOnlyTheBadRowIsRejected(t *testing.T) {
	half, long := strings.Repeat("a", maxRow/2), strings.Repeat("b", 3*maxWindow)
	want(t, write(t, []pair{{"\xff", ""}, {half, half}, {long, "c"}}),
		`!row 1 of the Parquet file has a value in the column "A" that is not UTF-8`, "!16 MiB", `{"A":"`+long+`","B":"c"}`)
}

func TestOnlyTheBadRowGroupIsRejected(t *testing.T) {
	file := write(t, []pair{{"a", "b"}, {"c", "damage"}, {"e", "f"}}, parquet.MaxRowsPerRowGroup(1), parquet.DataPageVersion(1))
	first, last := `{"A":"a","B":"b"}`, `{"A":"e","B":"f"}`
	want(t, bytes.ReplaceAll(file, []byte("damage"), []byte("DAMAGE")), first, "!checksum", last)
	for cause, change := range map[string]func(*format.RowGroup){
		"as many rows":     func(g *format.RowGroup) { g.NumRows = 1 << 30 },
		"outside the file": func(g *format.RowGroup) { g.Columns[1].MetaData.TotalCompressedSize = 1 << 60 },
		"limit":            func(g *format.RowGroup) { g.Columns[1].MetaData.NumValues = 1 << 60 },
		"LZO":              func(g *format.RowGroup) { g.Columns[1].MetaData.Codec = format.LZO },
		"not valid LZ4":    func(g *format.RowGroup) { g.Columns[1].MetaData.Codec = format.Lz4Raw },
		"encrypted":        func(g *format.RowGroup) { g.Columns[1].CryptoMetadata.Value = new(format.EncryptionWithFooterKey) },
	} {
		want(t, edit(t, file, func(m *format.FileMetaData) { change(&m.RowGroups[1]) }), first, "!"+cause, last)
	}
}

func TestBadFiles(t *testing.T) {
	file := write(t, []pair{{"a", "b"}})
	for cause, bad := range map[string][]byte{
		"truncated":            file[:len(file)-1],
		"encrypted":            []byte("PARE\x00\x00\x00\x00PARE"),
		"larger than the file": []byte("PAR1\xff\xff\xff\x7fPAR1"),
		"cannot be decoded":    withFooter([]byte(Magic), bytes.Repeat([]byte{0x1c}, 1<<20)),
		"than the limit":       withFooter([]byte(Magic), []byte("\x29\xfc\xff\xff\xff\xff\x07")),
		"two columns":          edit(t, file, func(m *format.FileMetaData) { m.Schema[2].Name = "A" }),
		"nested deeper": edit(t, file, func(m *format.FileMetaData) {
			m.Schema = slices.Repeat([]format.SchemaElement{element("a", format.Optional, 1)}, 1000)
		}),
	} {
		want(t, bad, "!"+cause)
	}
}

type failingFile struct {
	io.ReaderAt
	readsLeft int
}

func (f *failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.readsLeft--; f.readsLeft == -1 {
		return 0, io.ErrUnexpectedEOF
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestAnErrorOfTheSourceIsNoFault(t *testing.T) {
	file := write(t, events(3000), parquet.MaxRowsPerRowGroup(2900), parquet.Compression(&parquet.Gzip))
	for reads, failed := 0, true; failed; reads++ {
		source := &failingFile{section(file), reads}
		err := Each(io.NewSectionReader(source, 0, int64(len(file))), plenty(), func(_ []byte, fault error) error { return fault })
		if failed = source.readsLeft < 0; failed != errors.Is(err, io.ErrUnexpectedEOF) || !failed && err != nil {
			t.Fatalf("got %v when read %d failed", err, reads+1)
		}
	}
}

func TestHadoopLZ4(t *testing.T) {
	text := bytes.Repeat([]byte("abc"), 100)
	block := make([]byte, lz4.CompressBlockBound(len(text)))
	n, _ := lz4.CompressBlock(text, block, nil)
	frame := append(binary.BigEndian.AppendUint64(nil, uint64(len(text))<<32|uint64(n)), block[:n]...)
	if got := make([]byte, 2*len(text)); !hadoopLZ4(got, bytes.Repeat(frame, 2)) || !bytes.Equal(got, bytes.Repeat(text, 2)) {
		t.Errorf("got %q", got)
	}
}

func FuzzStreamSnappy(f *testing.F) {
	f.Add(write(f, events(2000)))
	f.Add([]byte("\x08\x00a\x0d\x01"))
	f.Fuzz(func(t *testing.T, text []byte) {
		streamSnappy(make([]byte, 8), bufio.NewReader(bytes.NewReader(text)))
		got := make([]byte, len(text))
		if !streamSnappy(got, bufio.NewReader(bytes.NewReader(snappy.Encode(nil, text)))) || !bytes.Equal(got, text) {
			t.Error("the text changed")
		}
	})
}

type event struct {
	ID     int64             `parquet:"id,delta"`
	At     int64             `parquet:"at,timestamp"`
	Action string            `parquet:"action,dict"`
	Trace  string            `parquet:"trace,delta"`
	Price  int64             `parquet:"price,decimal(2:18)"`
	Score  float64           `parquet:"score,split"`
	OK     *bool             `parquet:"ok"`
	Tags   []string          `parquet:"tags,list"`
	Labels map[string]string `parquet:"labels"`
}

func events(count int) (all []event) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range int64(count) {
		all = append(all, event{
			ID: i, At: 1772357400000 + i, Action: []string{"ACCEPT", "REJECT"}[random.IntN(2)], Trace: fmt.Sprintf("%x%x", random.Uint64(), random.Uint64()),
			Price: random.Int64N(1e5), Score: float64(i) / 8, Tags: []string{"a", "b"}[:i%3], Labels: map[string]string{"zone": fmt.Sprint(i % 4)},
		})
	}
	return all
}

func FuzzEach(f *testing.F) {
	for version := 1; version <= 2; version++ {
		f.Add(withoutChecksums(f, write(f, events(5), parquet.DataPageVersion(version))))
	}
	f.Add(write(f, events(5), parquet.Compression(&parquet.Zstd)))
	f.Fuzz(func(t *testing.T, file []byte) {
		rows := 0
		_ = Each(section(file), plenty(), func(row []byte, fault error) error {
			if errors.Is(fault, errUndecodable) {
				t.Errorf("a decoder panicked: %v", fault)
			} else if fault == nil && (!json.Valid(row) || row[0] != '{') {
				t.Errorf("%q is not an object", row)
			}
			if rows++; rows > 1000 {
				return io.EOF
			}
			return nil
		})
	})
}

// withoutChecksums zeroes each page's, which would otherwise stop nearly every change to the page.
func withoutChecksums(t testing.TB, file []byte) []byte {
	meta, err := readFooter(section(file), plenty().Limit, func(int) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range meta.RowGroups[0].Chunks {
		for rest := file[c.Meta.start():][:c.Meta.Size]; len(rest) > 0; {
			var decoder thriftDecoder
			var h format.PageHeader
			if err := decoder.decode(bufio.NewReader(bytes.NewReader(rest)), &h); err != nil {
				t.Fatal(err)
			}
			sum := binary.AppendVarint(nil, int64(h.CRC))
			copy(rest[max(0, bytes.Index(rest, sum)):], append(bytes.Repeat([]byte{0x80}, len(sum)-1), 0))
			rest = rest[decoder.text.Len()+int(h.CompressedPageSize):]
		}
	}
	return file
}

func BenchmarkEach(b *testing.B) {
	const rows = 50_000
	file := write(b, events(rows), parquet.Compression(&parquet.Snappy))
	b.ReportAllocs()
	for b.Loop() {
		if err := Each(section(file), plenty(), func(_ []byte, fault error) error { return fault }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}

func plenty() Memory { return Memory{Limit: 1 << 40} }

func TestLargePagesAreReservedOrRejected(t *testing.T) {
	type row struct {
		Text string `parquet:"text,plain"`
	}
	file := write(t, slices.Repeat([]row{{strings.Repeat("x", 1<<10)}}, 2<<10), parquet.PageBufferSize(8<<20))
	for limit, wantFault := range map[int]bool{1 << 20: true, 4 << 20: false} {
		var held, most, pieces int
		memory := Memory{Limit: limit, Reserve: func(change int) error { held += change; most = max(most, held); return nil }}
		err := Each(section(file), memory, func(_ []byte, fault error) error {
			if pieces++; held > 1<<20 || (fault != nil) != wantFault || wantFault && !strings.Contains(fault.Error(), "GOMEMLIMIT") {
				t.Errorf("within %d bytes: %d are held for a row, and the fault is %v", limit, held, fault)
			}
			return nil
		})
		if err != nil || pieces == 0 || held != 0 || (most < capacity.SpillBytes+2<<20) != wantFault {
			t.Errorf("within %d bytes: %d pieces, %d bytes at most and %d at the end, and error %v", limit, pieces, most, held, err)
		}
	}
}
