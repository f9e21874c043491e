package parquet

import "github.com/parquet-go/parquet-go"

// jsonType is the JSON type for a column with no statistics. The library would record an empty
// maximum in its page index, and a reader that filters by the index would then skip every page.
type jsonType struct{ parquet.Type }

func (t jsonType) NewColumnIndexer(sizeLimit int) parquet.ColumnIndexer {
	return jsonIndexer{t.Type.NewColumnIndexer(sizeLimit)}
}

type jsonIndexer struct{ parquet.ColumnIndexer }

// IndexPage records bounds between which every JSON text sorts.
func (i jsonIndexer) IndexPage(values, nulls int64, lower, upper parquet.Value) {
	if values > nulls {
		lower, upper = parquet.ByteArrayValue([]byte("\t")), parquet.ByteArrayValue([]byte("~"))
	}
	i.ColumnIndexer.IndexPage(values, nulls, lower, upper)
}
