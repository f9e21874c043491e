package table

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func fillRow(s *Set, row Row) error { return s.Fill(row, make([]Value, len(s.All()))) }

func TestARowWithoutItsDocumentMustKeepSomeField(t *testing.T) {
	const op = "op: {type: string, from: ._meta.op}"
	set := declare(t, "nick: string\ntotal: {type: integer, from: .sum.totl}\n"+op)
	for document, want := range map[string]error{
		`{"name":"Ada","sum":{"net":5},"_meta":{"op":"c"}}`: errNoField,
		`{"nick":null,"other":1}`:                           nil,
		`{"sum":{"totl":null}}`:                             nil,
		`{"_meta":{}}`:                                      nil,
	} {
		row := Row{Document: []byte(document)}
		if err := fillRow(set.WithoutDocument(), row); !errors.Is(err, want) {
			t.Errorf("%s gives %v", document, err)
		}
		_, _, inferring := fill(set.WithoutDocument(), document)
		deleted := fillRow(set.WithoutDocument(), Row{Document: row.Document, Deleted: true})
		if err := errors.Join(fillRow(set, row), inferring, deleted, fillRow(declare(t, op).WithoutDocument(), row)); err != nil {
			t.Errorf("%s gives %v", document, err)
		}
	}
}

func TestTheOnlyCopyOfAValueIsNotRounded(t *testing.T) {
	for _, c := range []struct{ columnType, kept, rounded string }{
		{"double", `0.1 9007199254740992 9007199254740994 1e30`, `9007199254740993 "-9007199254740993" 9007199254740993.0 9.007199254740993e15`},
		{"list<double>", `[1,null]`, `[1,9007199254740993]`},
		{
			"timestamp", `"2027-01-01T10:00:00.123456000Z" 1.700000000123456e9 1700000000123456000`,
			`"2027-01-01T10:00:00.1234567Z" "2027-01-01T10:00:00.0000000001Z" 1700000000123456789 1700000000123456.0001`,
		},
	} {
		set := declare(t, "v: {type: "+c.columnType+`, from: '."a b"[0]'}`)
		for raw := range strings.FieldsSeq(c.kept + " " + c.rounded) {
			row := Row{Document: []byte(`{"a b":[` + raw + `]}`)}
			if err := fillRow(set, row); err != nil {
				t.Errorf("with the document, %s gives %v", raw, err)
			}
			err := fillRow(set.WithoutDocument(), row)
			if errors.Is(err, errRounded) != slices.Contains(strings.Fields(c.rounded), raw) {
				t.Errorf("%s gives %v", raw, err)
			}
			if err == nil {
				continue
			}
			_, line, _ := strings.Cut(err.Error(), "in columns: ")
			if err := fillRow(declare(t, line).WithoutDocument(), row); err != nil {
				t.Errorf("%s does not take %s: %v", line, raw, err)
			}
		}
	}
}

func TestAMistypedColumnLosesNoField(t *testing.T) {
	set := declare(t, "id: integer\nemial: string\ncard: string\nmeta: json\nsku: {type: string, from: '.items[0].sku_code'}\n"+
		"city: {type: string, from: .addrss.city}\nprice: double\nprices: json\nname: {type: string, from: '.name?'}")
	for fields, want := range map[string]string{
		`"email":"a"`:                        `"emial" finds no .emial, and the document has .email,`,
		`"items":[{"skuCode":"a"}]`:          `finds no .items[0].sku_code, and the document has .items[0].skuCode,`,
		`"address":{"city":"a"}`:             `finds no .addrss, and the document has .address,`,
		`"emial":null,"email":"a"`:           "",
		`"cart":1,"ip":2,"_meta":{}`:         "",
		`"prices":[1],"names":[]`:            "",
		`"items":{"skuCode":"a"},"addrss":3`: "",
	} {
		row := Row{Document: []byte(`{"id":1,` + fields + `}`)}
		if err := fillRow(set.WithoutDocument(), row); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", fields, err)
		}
		if err := fillRow(set, row); err != nil {
			t.Errorf("with the document, %s gives %v", fields, err)
		}
	}
}
