package sinks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestPostgresRejectsARowAlone(t *testing.T) {
	t.Parallel()
	p, letters := harness.NewPostgres(t), t.TempDir()
	q := harness.Embedded(t).CreateQueue("Paid-orders").SendNumbered(`"total":1.50`, `"total":"swordfish"`, `"swordfish":"\u0000"`, `"total":2`)
	s := harness.Store{Options: fmt.Sprintf(`"url":%q,"columns":{"total":"decimal(12,2)"}`, p.URL.String())}
	log := s.Capture(q, "", "--dlq", "file:"+letters, "--drain").WithEnv("LOG_LEVEL=debug").Run(t).WantStatus(0).Stderr

	if password, _ := p.URL.User.Password(); strings.Contains(log, "swordfish") || password != "" && strings.Contains(log, password) {
		t.Errorf("the log has a document or the password:\n%s", log)
	}
	if got := p.Strings(`SELECT total::text FROM "Paid-orders" ORDER BY 1`); !slices.Equal(got, []string{"1.50", "2.00"}) {
		t.Errorf("the table has %q", got)
	}
	if got := len(indexLettersIn(t, letters)); got != 2 {
		t.Errorf("there are %d dead letters, want 2", got)
	}
	q.WantLeft(0)
}

func TestPostgresIsCheckedAtStart(t *testing.T) {
	t.Parallel()
	p, q := harness.NewPostgres(t), harness.Embedded(t).CreateQueue("orders").Fill(1)
	p.Exec("CREATE TABLE orders (_id text PRIMARY KEY, _queue text, _time timestamptz, _document jsonb)")
	s := harness.Store{Options: fmt.Sprintf(`"url":%q`, p.URL.String())}

	log := s.Capture(q, `,"columns":{"a":"int","b":{"type":"json","from":"b"},"_id":"string","xmin":"double"}`).Run(t).WantStatus(2).Stderr
	harness.WantText(t, log, "columns.a.type must be", "columns.b.from must be", "columns._id is", "columns.xmin is")
	harness.WantText(t, s.Capture(q, `,"keep_document":false`).Run(t).WantStatus(2).Stderr, "keep_document cannot be false without columns or infer_columns")
	harness.WantText(t, s.Capture(q, `,"keep_document":false,"columns":{"_meta":"json"}`).Run(t).WantStatus(2).Stderr, "columns._meta is")
	harness.WantText(t, s.Capture(q, `,"columns":{"n":"integer"}`).Run(t).WantStatus(1).Stderr, "ALTER TABLE", "ADD COLUMN", "bigint")
	q.WantLeft(1)
}
