package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

func TestEachTypeKeepsItsValue(t *testing.T) {
	point := structOf(required(column(11, "y", "int")), column(12, "x", "string"))
	for _, c := range []struct{ typ, value, wantType, want string }{
		{"boolean", `true`, "BOOLEAN", "0/1:true"},
		{"int", `-2147483648`, "INT(32,true)", "0/1:-2147483648"},
		{"long", `9223372036854775807`, "INT(64,true)", "0/1:9223372036854775807"},
		{"float", `0.1`, "FLOAT", "0/1:0.1"},
		{"float", `0.100000001`, "FLOAT", "0/1:0.1"},
		{"double", `0.1`, "DOUBLE", "0/1:0.1"},
		{"decimal(9,2)", `-1.5`, "DECIMAL(9,2)", "0/1:-150"},
		{"decimal(19,2)", `-0.02`, "DECIMAL(19,2)", "0/1:fffffffffffffffffe"},
		{"decimal(38,0)", "-" + strings.Repeat("9", 38), "DECIMAL(38,0)", "0/1:b4c4b357a5793b85f675ddc000000001"},
		{"date", `"1969-12-31"`, "DATE", "0/1:-1"},
		{"time", `"23:59:59.000001"`, "TIME(isAdjustedToUTC=false,unit=MICROS)", "0/1:86399000001"},
		{"timestamp", `"1970-01-01T01:00:01+01:00"`, "TIMESTAMP(isAdjustedToUTC=false,unit=MICROS)", "0/1:1000000"},
		{"timestamp", `"1970-01-01 00:00:01.5"`, "TIMESTAMP(isAdjustedToUTC=false,unit=MICROS)", "0/1:1500000"},
		{structOf(column(11, "zip_code", "int")), `{"zipCode":1}`, "group", "0/2:1"},
		{"timestamptz", `"1970-01-01T00:00:01Z"`, "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)", "0/1:1000000"},
		{"string", `"é"`, "STRING", "0/1:é"},
		{"uuid", `"F79C3E09-677C-4BBD-A479-3F349CB785E7"`, "UUID", "0/1:f79c3e09677c4bbda4793f349cb785e7"},
		{"fixed[3]", `null`, "FIXED_LEN_BYTE_ARRAY(3)", "0/0:"},
		{listOf(11, `"time"`, false), `["00:00:01",null]`, "LIST", "0/3:1000000 1/2:"},
		{listOf(11, `"int"`, true), `[]`, "LIST", "0/1:"},
		{listOf(11, listOf(12, `"int"`, true), false), `[[1,2],[],null,[3]]`, "LIST", "0/4:1 2/4:2 1/3: 1/2: 1/4:3"},
		{point, `{"x":"a","y":1,"other":null}`, "group", "0/1:1 0/2:a"},
		{listOf(13, point, false), `[{"y":1},null,{"y":2,"x":"b"}]`, "LIST", "0/3:1 1/2: 1/3:2 0/3: 1/2: 1/4:b"},
		{mapOf(11, "long", `"string"`), `{"1":"a","2":null}`, "MAP", "0/2:1 1/2:2 0/3:a 1/2:"},
		{mapOf(13, "string", point), `{}`, "MAP", "0/1: 0/1: 0/1:"},
	} {
		f := newFixture(t, column(10, "v", c.typ))
		file := f.write(`{"v":` + c.value + `}`)
		stored := f.open(file).Schema().Fields()[0]
		if got := f.rows(file)[0]; got != c.want || stored.Type().String() != c.wantType || stored.ID() != 10 {
			t.Errorf("%s as %s is %q as %s, want %q as %s", c.value, c.typ, got, stored.Type(), c.want, c.wantType)
		}
	}
}

func TestARowThatDoesNotFitIsRejectedAlone(t *testing.T) {
	point := structOf(required(column(11, "x", "int")), column(12, "raw", "binary"))
	for _, c := range []struct {
		field, good, bad string
		want             error
	}{
		{column(10, "v", "int"), `1`, `2147483648`, errInt},
		{column(10, "v", "float"), `16777216`, `16777217`, errFloat},
		{column(10, "v", "float"), `3e38`, `4e38`, errFloat},
		{column(10, "v", "float"), `0`, `1e-50`, errFloat},
		{column(10, "v", "time"), `"09:30:00.1234560"`, `"09:30:00.1234567"`, errTime},
		{column(10, "v", "time"), `"00:00:00"`, `"24:00:00"`, errTime},
		{column(10, "v", "uuid"), `null`, `"xf79c3e09-677c-4bbd-a479-3f349cb785e7x"`, errUUID},
		{column(10, "v", "string"), `""`, "\"\xff\"", errUTF8},
		{required(column(10, "v", "string")), `""`, `null`, errMissing},
		{column(10, "v", listOf(11, `"long"`, true)), `[1]`, `[1,null]`, errMissing},
		{column(10, "v", point), `null`, `{}`, errMissing},
		{column(10, "v", point), `{"x":1}`, `[]`, errObject},
		{column(10, "v", point), `{"x":1}`, `{"x":1,"secret":2}`, errUnknown},
		{column(10, "v", point), `{"X":1}`, `{"X":1,"x":2}`, errUnknown},
		{column(10, "v", point), `{"x":1}`, `{"x":1,"raw":"secret"}`, errBinary},
		{column(10, "v", listOf(13, point, true)), `[]`, `{}`, errArray},
		{column(10, "v", mapOf(11, "int", `"int"`)), `{"1":1}`, `{"1":1,"1.0":2}`, errRepeatedKey},
		{column(10, "v", mapOf(11, "int", `"int"`)), `{}`, `{"secret":1}`, errKeyNotScalar},
		{column(10, "v", mapOf(11, "int", `"int"`)), `{}`, `{"null":1}`, errMissing},
	} {
		f := newFixture(t, column(9, "before", "int"), c.field)
		good := `{"before":1,"v":` + c.good + `}`
		written, err := f.try(good, `{"before":2,"v":`+c.bad+`}`, good)
		if _, ok := errors.AsType[*reject.Error](err); !ok || !strings.Contains(err.Error(), c.want.Error()) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v, want %v", c.bad, err, c.want)
			continue
		}
		if rows := f.rows(written[0]); !slices.Equal(written[0].Rows, []int{0, 2}) || len(rows) != 2 || rows[0] != rows[1] {
			t.Errorf("beside %s, the rows %v were stored as %q", c.bad, written[0].Rows, rows)
		}
	}
}

func TestTheDocumentKeepsMembersThatAStructLacks(t *testing.T) {
	f := newFixture(t, column(10, "v", structOf(column(11, "x", "int"))), column(4, "_document", "string"))
	const document = `{"v":{"x":1,"y":2}}`
	if got := f.rows(f.write(document))[0]; got != "0/2:1 0/1:"+document {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for want, change := range map[string]func(*fixture){
		"nothing fills":      func(f *fixture) { f.setFields(required(column(10, "v", "binary"))) },
		"cannot be written":  func(f *fixture) { f.setFields(required(column(10, "v", "timestamp_ns"))) },
		"cannot be filled":   func(f *fixture) { f.setFields(column(3, "_time", "long")) },
		"format version 3":   func(f *fixture) { f.FormatVersion = 3 },
		`transform "zorder"`: func(f *fixture) { f.partitionBy(3, "zorder") },
		`transform "hour"`:   func(f *fixture) { f.partitionBy(1, "hour") },
		`transform "day"`:    func(f *fixture) { f.partitionBy(99, "day") },
	} {
		f := newFixture(t, standardFields)
		change(f)
		if _, _, err := f.layout(); !storage.IsPermanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOurOwnTypesAreReadAsTheyWereDeclared(t *testing.T) {
	for _, name := range []string{"string", "integer", "double", "decimal(20,3)", "boolean", "date", "timestamp", "list<date>"} {
		set, err := table.Compile(map[string]table.Spec{"v": {Type: name}})
		if err != nil {
			t.Fatal(err)
		}
		field := newFixture(t, column(10, "v", "int")).Schema.Field(0)
		field.Type = IcebergType(set.Columns[0], func() int { return 11 })
		if got, err := ColumnFor(field); err != nil || got != set.Columns[0] {
			t.Errorf("%s became %+v: %v", name, got, err)
		}
	}
}

func FuzzNestedValuesAreStoredOrRejected(f *testing.F) {
	for _, seed := range []string{`{"a":[{"1":"09:30:00"},null,{}],"b":{"x":1.5}}`, `{"a":[{" 1":null}]}`, `[]`, `{"b":{"":1e99}}`} {
		f.Add(seed)
	}
	layout, set, err := newFixture(f, column(10, "v", structOf(
		column(11, "a", listOf(12, mapOf(13, "int", `"time"`), false)), column(15, "b", mapOf(16, "string", `"float"`))))).layout()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, value string) {
		batch, values := layout.NewBatch(), make([]table.Value, len(set.All()))
		if !json.Valid([]byte(value)) || set.Fill(rowOf(0, `{"v":`+value+`}`), values) != nil {
			return
		}
		if checked, added := layout.Check(values), batch.Add(values, RowInfo{}); fmt.Sprint(checked) != fmt.Sprint(added) || (added == nil) != (len(batch.files) == 1) {
			t.Fatalf("Check gave %v, and Add gave %v and %d files", checked, added, len(batch.files))
		}
		for _, pending := range batch.files {
			if file, err := batch.encode(layout.shape.NewWriter(io.Discard), pending, new(bytes.Buffer)); err != nil || file.Count() != 1 {
				t.Errorf("the row was not encoded: %v", err)
			}
		}
	})
}
