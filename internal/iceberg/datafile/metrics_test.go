package datafile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"
)

func compareLiterals(a, b iceberg.Literal) int {
	switch a := a.(type) {
	case iceberg.Int32Literal:
		return cmp.Compare(a, b.(iceberg.Int32Literal))
	case iceberg.Int64Literal:
		return cmp.Compare(a, b.(iceberg.Int64Literal))
	case iceberg.Float32Literal:
		return compareLiterals(iceberg.Float64Literal(a), iceberg.Float64Literal(b.(iceberg.Float32Literal)))
	case iceberg.Float64Literal:
		b := b.(iceberg.Float64Literal)
		return cmp.Or(cmp.Compare(a, b), cmp.Compare(math.Copysign(1, float64(a)), math.Copysign(1, float64(b))))
	case iceberg.DecimalLiteral:
		return a.Val.Cmp(b.(iceberg.DecimalLiteral).Val)
	default:
		x, _ := a.MarshalBinary()
		y, _ := b.MarshalBinary()
		return bytes.Compare(x, y)
	}
}

func TestBoundsEncloseEveryValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[r.IntN(len(texts))] }
	decimal := func(digits int) func() string {
		return func() string {
			return pick("", "-") + "1" + fmt.Sprintf("%019d%019d", r.Int64(), r.Int64())[2:][:r.IntN(digits-2)] + ".25"
		}
	}
	for typ, random := range map[string]func() string{
		"boolean":       func() string { return pick("true", "false") },
		"int":           func() string { return fmt.Sprint(int32(r.Uint32())) },
		"long":          func() string { return fmt.Sprint(int64(r.Uint64())) },
		"float":         func() string { return pick("0.0", "-0.0", fmt.Sprint(float32(r.NormFloat64()))) },
		"double":        func() string { return pick("0.0", "-0.0", "0.0", "-0.0", fmt.Sprint(r.NormFloat64())) },
		"decimal(9,2)":  decimal(9),
		"decimal(18,2)": decimal(18),
		"decimal(24,2)": decimal(24),
		"decimal(38,2)": decimal(38),
		"uuid":          func() string { return uuid.UUID{0: byte(r.Int()), 9: byte(r.Int()), 15: byte(r.Int())}.String() },
		"string": func() string {
			letter := func() string { return pick("a", "\x7f", "é", "\ud7ff", "\uffff", "\U0010ffff") }
			return pick("", "b") + strings.Repeat(letter(), []int{0, 14, 15, 16, 63, 64, 99}[r.IntN(7)]) + pick("", letter(), letter()+letter())
		},
	} {
		*r = *rand.New(rand.NewPCG(1, 2)) // whatever the order of the types
		f := newFixture(t, column(10, "v", typ))
		stored := f.Schema.Field(0).Type
		for round := range 30 {
			documents, values := []string{`{}`}, []iceberg.Literal{}
			for range 1 + r.IntN(1+round*round*(round%2)) {
				text := random()
				value, err := iceberg.StringLiteral(text).To(stored)
				f.must(err)
				if typ == "string" || typ == "uuid" {
					quoted, _ := json.Marshal(text)
					text = string(quoted)
				}
				documents, values = append(documents, `{"v":`+text+`}`), append(values, value)
			}
			file := f.write(documents...)
			if file.ValueCounts()[10] != int64(len(documents)) || file.NullValueCounts()[10] != 1 {
				t.Fatalf("%s has the counts %v and %v", typ, file.ValueCounts(), file.NullValueCounts())
			}
			low, high := file.LowerBoundValues()[10], file.UpperBoundValues()[10]
			if typ == "string" {
				if !utf8.Valid(low) || !utf8.Valid(high) || max(utf8.RuneCount(low), utf8.RuneCount(high)) > 16 {
					t.Fatalf("the bounds are %q and %q", low, high)
				}
				if high == nil && strings.HasPrefix(slices.MaxFunc(values, compareLiterals).String(), strings.Repeat("\U0010ffff", 16)) {
					continue
				}
			}
			lower, err := iceberg.LiteralFromBytes(stored, low)
			f.must(err)
			upper, err := iceberg.LiteralFromBytes(stored, high)
			f.must(err)
			for _, v := range values {
				if compareLiterals(lower, v) > 0 || compareLiterals(upper, v) < 0 {
					t.Fatalf("the %s %q is outside %q and %q", typ, v, lower, upper)
				}
			}
		}
	}
}

func TestTablePropertiesChooseStatistics(t *testing.T) {
	fields := []string{column(4, "_document", "string"), column(5, "list", listOf(6, `"int"`, false))}
	for id := 7; id <= 10; id++ {
		fields = append(fields, column(id, fmt.Sprint("c", id), "int"))
	}
	f := newFixture(t, append(fields, column(3, "_time", "timestamptz"))...)
	f.partitionBy(10, "identity")
	for _, c := range []struct {
		properties     map[string]string
		counts, bounds []int
	}{
		{nil, []int{3, 4, 7, 8, 9, 10}, []int{3, 7, 8, 9, 10}},
		{map[string]string{maxColumnsProperty: "3", columnModeProperty + "c9": "counts"}, []int{3, 4, 7, 9, 10}, []int{3, 7, 10}},
		{map[string]string{defaultModeProperty: "none", columnModeProperty + "c8": "truncate(4)"}, []int{8}, []int{8}},
	} {
		f.Properties = c.properties
		written := f.write(`{"list":[1],"c7":1,"c8":1,"c9":1,"c10":1}`)
		for _, file := range []iceberg.DataFile{written, f.rewrite(nil, written)} {
			counts, bounds := slices.Sorted(maps.Keys(file.ValueCounts())), slices.Sorted(maps.Keys(file.UpperBoundValues()))
			if !slices.Equal(counts, c.counts) || !slices.Equal(bounds, c.bounds) || !slices.Equal(file.SplitOffsets(), []int64{4}) {
				t.Errorf("%v gave counts for %v, bounds for %v and the offsets %v", c.properties, counts, bounds, file.SplitOffsets())
			}
		}
	}
}

func TestThePageIndexHasEveryPageOfUUIDs(t *testing.T) {
	f := newFixture(t, column(10, "v", "uuid"))
	index := f.open(f.write(`{}`)).ColumnIndexes()[0]
	if len(index.MinValues) != len(index.NullPages) || len(index.MaxValues) != len(index.NullPages) {
		t.Errorf("the index is %+v", index)
	}
}
