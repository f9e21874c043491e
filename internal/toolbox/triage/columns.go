package triage

import "source-sqs/internal/table"

// NewColumnSample returns an empty sample, whose columns suit both Parquet and PostgreSQL.
func NewColumnSample() *table.Sample {
	systemColumns := []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"} // PostgreSQL's
	return table.Inference{Numbers: table.Double, Reserved: systemColumns, JoinSpellings: true}.Sample(new(table.Set))
}
