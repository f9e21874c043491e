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

func TestAMistypedSplitPathIsRejected(t *testing.T) {
	for _, c := range []struct{ path, content, want string }{
		{".itmes", `{"items":[1]}`, `has no "itmes" to split, but has "items"`},
		{".records", ` {"Records":[1]}`, `but has "Records"`},
		{".detial.items", `{"detail":{"items":[1]}}`, `but has "detail"`},
		{".detail.itmes", `{"detail":{"items":[1]}}`, `but has "items"`},
		{".orders[].itmes", `{"orders":[{"items":[1]}]}`, `but has "items"`},
		{".items?", `{"item":[1]}`, ""},
		{".items", `{"item":1,"items":null}`, ""},
		{".items", `{"other":[1]} 5 ["item"]`, ""},
	} {
		mode, err := ParseMode(c.path)
		if err != nil {
			t.Fatal(err)
		}
		err = new(Splitter).Each(mode, strings.NewReader(c.content), nil, func(p *Piece) error { return p.Err })
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %s: got %v, want %q", c.path, c.content, err, c.want)
		}
	}
}
