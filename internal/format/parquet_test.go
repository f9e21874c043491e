package format

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/parquet-go/parquet-go"
)

func TestParquetIsKnownByItsContent(t *testing.T) {
	var file, zipped bytes.Buffer
	if err := parquet.Write(&file, []struct{ A int64 }{{1}}); err != nil {
		t.Fatal(err)
	}
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(file.Bytes())
	_ = w.Close()
	for _, c := range []struct {
		kind          Kind
		content, want string
	}{
		{KindAuto, file.String(), `{"A":1}`},
		{KindAuto, zipped.String(), `{"A":1}`},
		{KindParquet, file.String(), `{"A":1}`},
		{KindAuto, file.String()[:20], "truncated"},
		{KindAuto, "PAR1 is a word\n", "PAR1 is a word"},
		{KindParquet, "text", "not Parquet"},
	} {
		for _, ranges := range []func() (*io.SectionReader, error){nil, func() (*io.SectionReader, error) {
			return io.NewSectionReader(strings.NewReader(c.content), 0, int64(len(c.content))), nil
		}} {
			var got []string
			in := Input{Name: "a.gz.parquet", Stream: iotest.OneByteReader(strings.NewReader(c.content)), Ranges: ranges}
			err := new(Splitter).Object(Mode{Kind: c.kind}, in, nil, func(p *Piece) error {
				if got = append(got, string(p.Data)); p.Err != nil {
					got[len(got)-1] = p.Err.Error()
				}
				return nil
			})
			if err != nil || len(got) != 1 || !strings.Contains(got[0], c.want) {
				t.Errorf("got %q and %v, want %s", got, err, c.want)
			}
		}
	}
}
