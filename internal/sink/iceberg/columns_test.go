package icebergsink

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/config"
	"source-sqs/internal/table"
)

const standardColumns = "_id string, _queue string, _time timestamptz, _document string"

func column(id int, name string, typ iceberg.Type) iceberg.NestedField {
	return iceberg.NestedField{ID: id, Name: name, Type: typ}
}

func TestFieldsBecomeColumnsThatKeepTheirTypes(t *testing.T) {
	l := newLake(t)
	l.wantReasons(l.start(config.Sink{}).write(`"orderId":7,"total":1.5,"address":{"zip":1},"unset":null`), "")
	c := config.Sink{Columns: map[string]table.Spec{"zip": {Type: "integer", From: ".address.zip"}}}
	l.wantReasons(l.start(c).write(`"orderId":8,"order_id":"x","address":"none"`, `"total":"free","rejected":1`, `"address":{"zip":2}`),
		"", "total_text: {type: string, from: '.total'}", "")
	l.wantColumns(standardColumns + ", address string, order_id long, total double, zip long, order_id_e54de1 string")
	l.wantRows(`{"address":"{\"zip\":1}","order_id":7,"total":1.5}`, `{"address":"\"none\"","order_id":8,"order_id_e54de1":"x"}`, `{"address":"{\"zip\":2}","zip":2}`)

	c.Columns = map[string]table.Spec{"total_text": {Type: "string", From: ".total"}}
	l.wantReasons(l.start(c).write(`"total":"free"`), "")
}

func TestAnInferredColumnIsFilledBesideAConfiguredOne(t *testing.T) {
	l := newLake(t)
	c := config.Sink{Columns: map[string]table.Spec{"order_id": {Type: "integer"}}}
	l.wantReasons(l.start(c).write(`"orderId":1,"total":1.5`), "")
	c.Columns["total_text"] = table.Spec{Type: "string", From: ".total"}
	l.wantReasons(l.start(c).write(`"total":"free"`, `"total":2.5`), "", "")
	l.wantColumns(standardColumns + ", order_id long, total double, total_text string")
	l.wantRows(`{"order_id":1,"total":1.5}`, `{"total_text":"free"}`, `{"total":2.5,"total_text":"2.5"}`)
}

func TestNoInferredNameIsReserved(t *testing.T) {
	l := newLake(t)
	l.wantReasons(l.start(config.Sink{}).write(`"_time_day":1,"_file":1,"_POS":1,"_id":1,"a":1,"A":1,"":1,"\ud800":1,"a.b":[1]`), "")
	seen := map[string]bool{"_time_day": true, "_file": true, "_pos": true}
	for _, f := range l.metadata().Schema.Fields() {
		if seen[strings.ToLower(f.Name)] || strings.Contains(f.Name, ".") {
			t.Errorf("a column is called %q", f.Name)
		}
		seen[strings.ToLower(f.Name)] = true
	}
	if n := l.metadata().Schema.NumFields(); n != 4+9 {
		t.Errorf("the table has %d columns", n)
	}
}

func TestReplicasThatAddColumnsAtOnceShareNoID(t *testing.T) {
	l := newLake(t)
	slow, quick := l.start(config.Sink{}), l.start(config.Sink{})
	slow.nextSchema.Store(before(func() { l.wantReasons(quick.write(`"b":"quick","both":true`), "") }))
	l.wantReasons(slow.write(`"a":1,"both":false`, `"both":"text"`), "", "both_text")
	l.wantColumns(standardColumns + ", b string, both boolean, a double")
	l.wantRows(`{"b":"quick","both":true}`, `{"a":1,"both":false}`)
}

func TestALostAnswerAddsAColumnOnce(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{})
	r.nextSchema.Store(losingAnswer(func() {}))
	l.wantReasons(r.write(`"a":1`), "")
	l.wantColumns(standardColumns + ", a double")
	l.wantRows(`{"a":1}`)
}

func TestNoFIFOMessagePassesARejectedOne(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{Columns: map[string]table.Spec{"n": {Type: "integer"}}})
	for _, group := range []string{"before the table exists", "after"} {
		first, misfit, last := itemOf(`"n":1`), itemOf(`"n":"x"`), itemOf(`"n":333`)
		first.Group, misfit.Group, last.Group = group, group, group
		if reasons := r.writeItems(first, misfit, last); reasons[0] != "" || reasons[1] == "" || reasons[2] == "" {
			t.Errorf("%s: the reasons are %q", group, reasons)
		}
	}
	l.wantRows(`{"n":1}`, `{"n":1}`)
}

func TestAFieldWithNoRoomIsOnlyInTheDocument(t *testing.T) {
	for keep, reason := range map[bool]string{true: "", false: "limit of 500 columns"} {
		t.Run(fmt.Sprint("keep_document ", keep), func(t *testing.T) {
			l := newLake(t)
			r, fields := l.start(config.Sink{KeepDocument: &keep}), make([]string, table.DefaultMaxColumns)
			for i := range fields {
				fields[i] = fmt.Sprintf(`"f%d":1`, i)
			}
			l.wantReasons(r.write(`"`+strings.Repeat("k", maxKeyBytes+1)+`":1`, strings.Join(fields, ",")), reason, "")
			l.wantReasons(r.write(`"more":1`, `"f1":2`), reason, "")
		})
	}
}

func TestWithoutTheDocumentADeleteNeedsAColumn(t *testing.T) {
	l, c := newLake(t), config.Sink{KeepDocument: new(false)}
	deleted := itemOf(`"n":1`)
	deleted.Deleted = true
	l.wantReasons(l.start(c).writeItems(deleted), "._meta.op")
	c.Columns = map[string]table.Spec{"op": {Type: "string", From: "._meta.op"}}
	l.wantReasons(l.start(c).writeItems(deleted), "")
}

func TestRenamedColumnsAreStillFilled(t *testing.T) {
	l, c := newLake(t), config.Sink{Columns: map[string]table.Spec{"declared": {Type: "integer"}}, PartitionBy: []string{"day(_time)"}}
	r := l.start(c)
	r.nextFiles.Store(before(func() {
		for _, name := range []string{"declared", "inferred", "_time"} {
			l.alterColumn(name, func(f *iceberg.NestedField) { f.Name += "2" })
		}
	}))
	l.wantReasons(r.write(`"declared":1,"inferred":1`), "")
	l.wantReasons(l.start(c).write(`"declared":2,"inferred":2`), "")
	l.wantRows(`{"declared2":1,"inferred2":1}`, `{"declared2":2,"inferred2":2}`)
}

func TestADroppedColumnLosesNoOnlyCopy(t *testing.T) {
	l, c := newLake(t), config.Sink{KeepDocument: new(false)}
	r := l.start(c)
	r.nextFiles.Store(before(func() { l.alterColumn("a", nil) }))
	r.wantEnd(`"a":1`, `the column "a" was dropped`)
	l.wantReasons(l.start(c).write(`"a":1`), "")
	l.wantRows(`{"a":1}`)
}

func TestADroppedColumnStopsNothingIfTheDocumentIsKept(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{})
	r.nextFiles.Store(before(func() { l.alterColumn("a", nil) }))
	l.wantReasons(r.write(`"a":1`), "")
	l.wantReasons(r.write(`"a":"again"`), "")
	l.wantRows(`{}`, `{"a":"again"}`)
}

func TestANullIsNotCommittedToAColumnThatBecameRequired(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{})
	l.wantReasons(r.write(`"a":1`), "")
	r.nextFiles.Store(before(func() { l.alterColumn("a", func(f *iceberg.NestedField) { f.Required = true }) }))
	r.wantEnd(`"a":null`, "became required")
	l.wantCount(1)
}

func TestAnotherEnginesColumnsAreFilledByName(t *testing.T) {
	l, id := newLake(t), column(1, "order_id", iceberg.PrimitiveTypes.Int32)
	id.Required = true
	l.createForeign(*iceberg.UnpartitionedSpec, nil, id, column(2, "Name", iceberg.PrimitiveTypes.String), column(3, "blob", iceberg.PrimitiveTypes.Binary))
	c := config.Sink{InferColumns: new(false)}
	l.wantReasons(l.start(c).write(`"order_id":1,"Name":"a"`, `"orderId":2,"NAME":"b"`, `"Name":"c"`, `"order_id":3,"extra":1`, `"order_id":4,"orderId":5`, `"other":1`),
		"", "", `"order_id"`, "no column takes", "two fields", "none of the document's fields")
	c.KeepDocument = new(false)
	l.wantReasons(l.start(c).write(`"orderId":6,"extra":1`, `"other":1`), "", "none of the fields")
	l.wantColumns("order_id int, Name string, blob binary")
	l.wantRows(`{"Name":"a","order_id":1}`, `{"Name":"b","order_id":2}`, `{"order_id":6}`)
	if properties := l.metadata().Properties; properties["source-sqs.field.1"] != "" {
		t.Errorf("the properties became %v", properties)
	}
}

func TestANewColumnOfAnotherEnginesTableIsMapped(t *testing.T) {
	l := newLake(t)
	l.createForeign(*iceberg.UnpartitionedSpec, map[string]string{nameMappingProperty: `[{"names":["n","old"],"field-id":1}]`}, column(1, "n", iceberg.PrimitiveTypes.Int64))
	l.wantReasons(l.start(config.Sink{}).write(`"n":1,"tags":["a"]`, `"other":1`), "", "none of the document's fields")
	l.wantColumns("n long, tags list<string>")
	const want = `[{"names":["n","old"],"field-id":1},{"names":["tags"],"field-id":2,"fields":[{"names":["element"],"field-id":3}]}]`
	if got := l.metadata().Properties[nameMappingProperty]; got != want {
		t.Errorf("the mapping is %s", got)
	}
}
