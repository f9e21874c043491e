package icebergsink

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/table"
)

func (l *lake) wantNoTable() {
	if _, err := l.catalog().Load(l.Context()); !errors.Is(err, catalog.ErrNoTable) {
		l.Errorf("loading the table gave %v, want no table", err)
	}
}

func TestASinkThatStoresNothingCreatesNothing(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{Upkeep: new(true)})
	l.must(r.batcher.Close(t.Context()))
	r.batcher.Finish(t.Context())
	l.wantRefusal(config.Sink{KeepDocument: new(false), InferColumns: new(false)}, "would store no field")
	l.wantNoTable()
}

func TestOptionsThatContradictTheTableAreRefused(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{}).write(`"n":1,"text":"a","object":{}`)
	for want, c := range map[string]config.Sink{
		"in the table it is double":             {Columns: map[string]table.Spec{"N": {Type: "integer"}}},
		"in the table it is string":             {Columns: map[string]table.Spec{"text": {Type: "json"}}},
		"in the table it is json":               {Columns: map[string]table.Spec{"object": {Type: "string"}}},
		"uses for something else":               {Columns: map[string]table.Spec{"_time_day": {Type: "date"}}},
		`partitioned by "day(_time)"`:           {PartitionBy: []string{"hour(_time)"}},
		"applies only to a new table":           {PartitionBy: []string{"none"}},
		"keep_document is false, but the table": {KeepDocument: new(false)},
	} {
		l.wantRefusal(c, want)
	}
	l.alterColumn("_document", nil)
	l.wantRefusal(config.Sink{}, "set keep_document to false")
}

func TestTablesThatCannotBeWrittenAreRefused(t *testing.T) {
	for want, change := range map[string]func(*lake){
		"format version 1":   func(l *lake) { l.editMetadata(`"format-version":2`, `"format-version":1`) },
		"format version 3":   func(l *lake) { l.editMetadata(`"format-version":2`, `"format-version":3`) },
		"cannot be computed": func(l *lake) { l.editMetadata(`"transform":"day"`, `"transform":"zorder"`) },
		"upgrade source-sqs": func(l *lake) {
			l.update(catalog.Update{Properties: map[string]string{snapshot.CreatedByProperty: "2"}})
		},
		"nothing fills": func(l *lake) {
			l.alterColumn("n", func(f *iceberg.NestedField) { f.Type, f.Required = iceberg.PrimitiveTypes.Binary, true })
		},
		"was copied": func(l *lake) {
			original := l.dir
			l.moveTo(l.TempDir())
			l.must(os.CopyFS(l.dir, os.DirFS(original)))
		},
	} {
		t.Run(want, func(t *testing.T) {
			l := newLake(t)
			l.start(config.Sink{}).write(`"n":1`)
			change(l)
			l.wantRefusal(config.Sink{}, want)
		})
	}
}

func TestPartitionByMayNameInferredColumns(t *testing.T) {
	l, c := newLake(t), config.Sink{PartitionBy: []string{" Months( PLACED_AT ), eventType", "_queue"}}
	for range 2 {
		l.wantReasons(l.start(c).write(
			`"eventType":"a","placedAt":"2027-01-02T00:00:00Z","placed_at_month":1`, `"eventType":"a","placedAt":"2027-01-09T00:00:00Z"`, `"eventType":"b"`), "", "", "")
	}
	var fields []string
	for _, field := range l.metadata().Spec.Fields() {
		fields = append(fields, field.Name+" "+field.Transform.String())
	}
	if got := strings.Join(fields, ", "); got != "placed_at_month_ month, event_type identity, _queue identity" || len(l.liveFiles()) != 4 {
		t.Errorf("the table has %d files, and is partitioned by %s", len(l.liveFiles()), got)
	}
}

func TestAMistypedPartitionColumnStoresNothing(t *testing.T) {
	l := newLake(t)
	l.start(config.Sink{PartitionBy: []string{"regoin"}}).wantEnd(`"region":"eu"`, `did you mean "region"?`)
	l.start(config.Sink{PartitionBy: []string{"day(region)"}}).wantEnd(`"region":"eu"`, "of type string")
	l.wantRefusal(config.Sink{PartitionBy: []string{"day(_tine)"}, InferColumns: new(false)}, `did you mean "_time"?`)
	l.wantNoTable()
}

func TestMistakesInPartitionBy(t *testing.T) {
	for item, want := range map[string]string{
		"":                       "must be a column's name",
		"week(_time)":            "must be a column's name",
		"bucket(16, _id)":        "must be a column's name",
		"day(_time":              "must be a column's name",
		"none, _queue":           "none beside",
		"day(_time),hour(_TIME)": "twice",
		"_time":                  `write "day(_time)"`,
		"_id":                    "a file of its own",
		"_document":              "cannot divide rows",
		"hour(born)":             "of type date",
		"NONE":                   "<nil>",
		"year(born), unknown":    "<nil>",
	} {
		c := config.Sink{PartitionBy: []string{item}, Columns: map[string]table.Spec{"born": {Type: "date"}}}
		if err := CheckPartitionBy(c); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", item, err, want)
		}
	}
}

func FuzzPartitionByIsReadAsItIsPrinted(f *testing.F) {
	for _, seed := range []string{"day(_time)", " Hours ( a ) , b", "identity(c)", "none", "day(()"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		terms, _ := parsePartitionBy([]string{text})
		for _, parsed := range terms {
			if again, err := parseTerm(parsed.String()); err != nil || again != parsed {
				t.Errorf("%q gave %q, which reads as %q, %v", text, parsed, again, err)
			}
		}
	})
}

func TestUpkeepIsOnlyForOurOwnTablesUnlessAskedFor(t *testing.T) {
	ours, foreign := &catalog.Metadata{Properties: map[string]string{snapshot.CreatedByProperty: "1"}}, new(catalog.Metadata)
	for i, c := range []struct {
		options Options
		table   *catalog.Metadata
		want    bool
	}{
		{Options{}, ours, true},
		{Options{}, foreign, false},
		{Options{CatalogDoesUpkeep: true}, ours, false},
		{Options{Config: config.Sink{Upkeep: new(false)}}, ours, false},
		{Options{Config: config.Sink{Upkeep: new(true)}}, foreign, true},
	} {
		if got := (&background{options: c.options}).wanted(c.table); got != c.want {
			t.Errorf("case %d: upkeep is %t", i, got)
		}
	}
}

func TestADrainEndsWithCompaction(t *testing.T) {
	l := newLake(t)
	r := l.start(config.Sink{Upkeep: new(true)})
	for n := range 12 {
		r.commit(0, delivery(fmt.Sprint(n), 1))
	}
	l.must(r.batcher.Close(t.Context()))
	r.batcher.Finish(t.Context())
	l.wantCount(12)
	if figures := r.destination.Traits().TableFigures(); len(l.liveFiles()) > 2 || figures.Commits != 12 || figures.FilesCompacted == 0 {
		t.Errorf("the table has %d files after %+v", len(l.liveFiles()), figures)
	}
}
