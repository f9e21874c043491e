package sinks_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"source-sqs/tests/harness"
)

func TestPostgresGoesOnBesideABadTable(t *testing.T) {
	t.Parallel()
	const backlog = 5000
	p, server := harness.NewPostgres(t), harness.Embedded(t)
	bad, good := server.CreateQueue("bad").Fill(backlog), server.CreateQueue("good")
	p.Exec(`CREATE TABLE bad (_id text PRIMARY KEY, _queue text, _time timestamptz, _document jsonb); CREATE SEQUENCE attempts;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('attempts'); RAISE insufficient_privilege; END$$;
		CREATE TRIGGER refuse BEFORE INSERT ON bad EXECUTE FUNCTION refuse()`)
	process := server.SourceSQS("capture", bad.URL, good.URL, "--sink", p.URL.String()).Start(t)
	harness.Eventually(t, "several failed writes", func() bool { return p.Strings("SELECT (last_value > 4)::text FROM attempts")[0] == "true" })

	good.Fill(backlog).AwaitDepth(harness.Depth{})
	p.Exec("DROP TRIGGER refuse ON bad")
	bad.AwaitDepth(harness.Depth{})
	process.Signal(os.Interrupt)
	harness.WantText(t, process.Finish().WantStatus(0).Stderr, "writing to the table", "Writes succeed again")

	got := p.Strings("SELECT count(*)::text FROM bad UNION ALL SELECT count(*)::text FROM good")
	if want := fmt.Sprint(backlog); !slices.Equal(got, []string{want, want}) {
		t.Errorf("the tables have %q rows", got)
	}
}
