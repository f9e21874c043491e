package format

import (
	"errors"
	"regexp"
	"strings"
	"testing"
)

func TestAWrongCSVDelimiterIsRejected(t *testing.T) {
	expectCSV(t, CSVOptions{Delimiter: ';'}, "id,name\n1,Al\n", "!correct csv.delimiter")
	expectCSV(t, CSVOptions{Delimiter: ';'}, "\"id\",\"name\"\n1,Al\n", "!correct csv.delimiter")
	expectCSV(t, CSVOptions{Delimiter: ';'}, "name\nKing, Ada\n", "{'name':'King, Ada'}")
	expectCSV(t, CSVOptions{Delimiter: ';'}, "\"last, first\"\nKing\n", "{'last, first':'King'}")
}

func TestARecordStartThatMatchesNoLineIsRejected(t *testing.T) {
	mode := Mode{Kind: KindLines, RecordStart: regexp.MustCompile(`^\d`)}
	for content, want := range map[string]bool{"a\nb": true, "a\nb\n": true, "a\n": false, "1\nb\n": false, "a\nb\n1\n": false} {
		rejected := false
		err := new(Splitter).Each(mode, strings.NewReader(content), nil, func(p *Piece) error {
			rejected = rejected || errors.Is(p.Err, errNoRecordStart)
			return nil
		})
		if err != nil || rejected != want {
			t.Errorf("%q: rejected is %t with %v, want %t", content, rejected, err, want)
		}
	}
}
