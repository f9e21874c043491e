package opensearch

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAShardsFieldIsFoundHoweverItIsWritten(t *testing.T) {
	cases := map[string]bool{
		`{"a":[{}],"_primary_term":null}`:   true,
		`{"_primary_term..":1}`:             true,
		`{"_meta.messageGroupId":5}`:        true,
		`{"_meta\u002ea":5}`:                true,
		`{"_primary_term.a":1}`:             false,
		`{"a":{"_primary_term":1}}`:         false,
		`{"a":"\",\"_primary_term\":"}`:     false,
		`{"_Primary_Term":1,"\u0061":true}`: false,
	}
	for _, name := range shardFields() {
		for i, c := range name {
			cases[fmt.Sprintf(`{"%s\u%04X%s":1}`, name[:i], c, name[i+1:])] = true
		}
	}
	for document, want := range cases {
		if got := reservedField([]byte(document)) != ""; got != want {
			t.Errorf("%s spoils: %t", document, got)
		}
	}
}

func FuzzReadItems(f *testing.F) {
	f.Add(reply(created, failed(400, "mapper_parsing_exception", "no")), uint8(2))
	f.Add(reply(`{"delete":{"status":409,"error":{"caused_by":{"caused_by":null}}}}`), uint8(1))
	f.Add(`{"error":{"type":"a","reason":"x-amz-security-token:b"}}`, uint8(1))
	f.Add(reply(`{"index":{"error":`+strings.Repeat(`{"caused_by":`, 50)), uint8(1))
	f.Fuzz(func(t *testing.T, body string, actions uint8) {
		if strings.Contains(string(errorDetail([]byte(body))), "x-amz-security-token") {
			t.Error("the errorDetail quotes a signed request")
		}
		items, err := readItems([]byte(body), int(actions))
		if err != nil {
			return
		}
		if len(items) != int(actions) || !json.Valid([]byte(body)) {
			t.Fatalf("read %d items for %d actions", len(items), actions)
		}
		for _, it := range items {
			if it.rejected() && (it.stored() || it.blocksWrites()) || it.Error.String() == "" {
				t.Errorf("%+v is misjudged", it)
			}
		}
	})
}
