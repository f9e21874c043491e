package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/sink"
)

// latestOfEach keeps the latest row of each ID, since one statement cannot change a row twice. It sorts by ID, so
// that all writers lock rows in the same order and do not deadlock.
func latestOfEach(rows []row) []row {
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(strings.Compare(a.id, b.id), cmp.Compare(a.Position(), b.Position()))
	})
	latest := rows[:0]
	for _, r := range rows {
		if last := len(latest) - 1; last < 0 || latest[last].id != r.id {
			latest = append(latest, r)
		} else if compareVersions(latest[last].Record, r.Record) <= 0 {
			latest[last] = r
		}
	}
	return latest
}

// compareVersions orders the records of one ID as [replacesSQL] does.
func compareVersions(a, b *sink.Record) int {
	if !inSequence(a, b) {
		if order := cmp.Compare(a.EventTime().UnixMicro(), b.EventTime().UnixMicro()); order != 0 {
			return order
		}
	}
	return cmp.Or(
		cmp.Compare(len(a.Sequence), len(b.Sequence)),
		strings.Compare(a.Sequence, b.Sequence),
		a.SentAt.Compare(b.SentAt),
		strings.Compare(a.MessageID, b.MessageID),
		cmp.Compare(a.Part, b.Part),
	)
}

// inSequence reports whether sequence numbers order two records, and their times do not. SQS orders
// those numbers only within a group, and makes no such promise of sent times.
func inSequence(a, b *sink.Record) bool {
	return a.Sequence != "" && b.Sequence != "" && a.Time.IsZero() && b.Time.IsZero() && a.QueueURL == b.QueueURL && a.Group == b.Group
}

// replacesSQL is the condition on which the row "excluded" replaces the row "stored". OFFSET keeps
// the planner from reading each document again for every field.
func replacesSQL() string {
	return fmt.Sprintf(`(SELECT CASE
	WHEN stored._time = excluded._time OR was->>'sequenceNumber' <> '' AND next->>'sequenceNumber' <> '' AND was->'time' IS NULL AND next->'time' IS NULL
		AND was->'queueUrl' = next->'queueUrl' AND was->'messageGroupId' = next->'messageGroupId' THEN %s <= %s
	ELSE stored._time IS NULL OR stored._time < excluded._time END
FROM (SELECT stored._document::jsonb->'_meta', excluded._document::jsonb->'_meta' OFFSET 0) AS meta (was, next))`, versionSQL("was"), versionSQL("next"))
}

// versionSQL is a sort key for a _meta. It casts no text, so a row from another program cannot make
// it fail: sequence numbers sort by length and then as text, and UTC times do without their Z.
func versionSQL(meta string) string {
	return fmt.Sprintf(`(length(coalesce(%[1]s->>'sequenceNumber', '')), coalesce(%[1]s->>'sequenceNumber', '') COLLATE "C",
coalesce(rtrim(%[1]s->>'sentTimestamp', 'Z'), '') COLLATE "C", coalesce(%[1]s->>'messageId', '') COLLATE "C", coalesce(%[1]s->'part', '0'))`, meta)
}
