package datafile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/table"
)

// orders returns a table with so many columns, and 8 MiB of 2 KB documents that fill 24 of them.
func orders(b *testing.B, columns int) (*fixture, []string) {
	b.Helper()
	fields, r := []string{standardFields}, rand.New(rand.NewPCG(1, 2))
	for i := range columns {
		fields = append(fields, column(10+i, fmt.Sprint("field_", i), []string{"string", "long", "double"}[i%3]))
	}
	documents := make([]string, 4096)
	for n := range documents {
		var members []string
		for i := range 24 {
			value := fmt.Sprint(r.IntN(1e6))
			if i%3 == 0 {
				value = `"` + strings.Repeat(fmt.Sprintf("%016x and so on, ", r.Int64()), 7) + `"`
			}
			members = append(members, fmt.Sprintf(`"field_%d":%s`, i, value))
		}
		documents[n] = "{" + strings.Join(members, ",") + "}"
	}
	f := newFixture(b, fields...)
	f.partitionBy(3, "day")
	return f, documents
}

func BenchmarkBatch(b *testing.B) {
	for _, columns := range []int{24, 1000} {
		b.Run(fmt.Sprint(columns, " columns"), func(b *testing.B) {
			f, documents := orders(b, columns)
			l, set, err := f.layout()
			f.must(err)
			rows, values := make([]table.Row, len(documents)), make([]table.Value, len(set.All()))
			for i, document := range documents {
				rows[i] = rowOf(i, document)
			}
			b.ReportAllocs()
			for b.Loop() {
				batch := l.NewBatch()
				for i, row := range rows {
					if set.Fill(row, values) != nil || batch.Add(values, RowInfo{Index: i}) != nil {
						b.Fatal("a row was rejected")
					}
				}
				_, err := batch.Store(b.Context(), f.files, 4)
				f.must(err)
			}
		})
	}
}

func BenchmarkRewrite(b *testing.B) {
	f, documents := orders(b, 500)
	var inputs []iceberg.DataFile
	for len(documents) > 0 {
		inputs, documents = append(inputs, f.write(documents[:256]...)), documents[256:]
	}
	b.ReportAllocs()
	for b.Loop() {
		f.rewrite(nil, inputs...)
	}
}
