package destinations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"source-sqs/internal/object"
	"source-sqs/internal/schema"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/postgres"
)

func postgresRow() Row {
	return Row{
		Kind: "postgres", Syntax: "postgres://HOST/DATABASE?table=NAME", Completion: "postgres://", KeyedByID: true,
		schemes: []string{"postgres", "postgresql"},
		options: strings.Fields(batchOptions + "columns infer_columns keep_document username password"),
		parse: func(text string) (object.Address, error) {
			u, err := postgres.ParseURL(text)
			if err != nil {
				return object.Address{}, err
			}
			return object.Address{Name: u.Name}, u.Validate()
		},
		check: checkPostgresColumns,
		place: func(t Target, r *sink.Record, _ time.Time) string {
			u, _ := postgres.ParseURL(string(t.Config.URL)) // Resolve has accepted it
			return u.NameFor(r.QueueName())
		},
		Open: func(ctx context.Context, t Target, env Env) (sink.Destination, error) {
			u, err := postgres.ParseURL(string(t.Config.URL))
			if err != nil {
				return nil, err
			}
			return postgres.New(ctx, u, t.Config, env.Sources)
		},
	}
}

func checkPostgresColumns(t Target, report func(field, text string)) {
	checkColumns(t.Config.Columns, report)
	if !t.Config.KeepsDocument() && len(t.Config.Columns) == 0 && !t.Config.InfersColumns() {
		report("keep_document", "cannot be false without columns or infer_columns, since no field would be stored: add one of those, or remove it")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Config.Columns)) {
		switch {
		case len(name) > postgres.MaxNameBytes:
			report(schema.Nested("columns", name), fmt.Sprintf("is longer than PostgreSQL's limit of %d bytes: shorten it, and name the field with from", postgres.MaxNameBytes))
		case slices.Contains(postgres.SystemColumns(), name):
			report(schema.Nested("columns", name), "is a system column of PostgreSQL: choose another name, and name the field with from")
		case name == postgres.MetaColumn && !t.Config.KeepsDocument():
			report(schema.Nested("columns", name), "is the column that orders changes when keep_document is false: choose another name, and name the field with from")
		}
	}
}
