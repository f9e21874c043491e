package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
)

// maxVersionLength is how many digits a numeric holds on either side of its point.
const maxVersionLength = 16383

func checkVersions(records []*sink.Record) error {
	if slices.ContainsFunc(records, func(r *sink.Record) bool { return len(r.Version) > maxVersionLength }) {
		return reject.New("the version is longer than %d characters, which is the most that is compared in PostgreSQL: give version a shorter number", maxVersionLength)
	}
	return nil
}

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
		} else if compareChanges(latest[last].Record, r.Record) <= 0 {
			latest[last] = r
		}
	}
	return latest
}

// compareChanges orders the records of one ID as [replacesSQL] does.
func compareChanges(a, b *sink.Record) int {
	if order := stage.CompareVersions(a.Version, b.Version); order != 0 {
		return order
	}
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

// A place is the SQL for what orders a row among the changes to its key.
type place struct{ time, meta string }

// place is that of a row of the table.
func (t relation) place(alias string) place {
	return place{alias + "._time", t.metaSQL(alias)}
}

// changePlace is that of a row of a companion table, or of [changesSQL].
func changePlace(alias string) place { return place{alias + "._time", alias + "._meta"} }

// orderingMeta returns the members of a document's _meta that [replacesSQL] reads. None has the message's content.
func orderingMeta(document []byte) string {
	var members []string
	jsonwalk.Members(document, func(key, meta []byte) {
		if string(key) != `"_meta"` {
			return
		}
		members = nil
		jsonwalk.Members(meta, func(key, value []byte) {
			switch string(key) {
			case `"version"`, `"time"`, `"queueUrl"`, `"messageGroupId"`, `"sequenceNumber"`, `"sentTimestamp"`, `"messageId"`, `"part"`:
				members = append(members, string(key)+":"+string(value))
			}
		})
	})
	return "{" + strings.Join(members, ",") + "}"
}

// replacesSQL is the condition on which the next change replaces the one that was there. OFFSET keeps
// the planner from reading each document again for every field.
func replacesSQL(was, next place) string {
	return fmt.Sprintf(`(SELECT CASE
	WHEN was_version IS DISTINCT FROM next_version THEN coalesce(was_version < next_version, was_version IS NULL)
	WHEN %[1]s = %[2]s OR was->>'sequenceNumber' <> '' AND next->>'sequenceNumber' <> '' AND was->'time' IS NULL AND next->'time' IS NULL
		AND was->'queueUrl' = next->'queueUrl' AND was->'messageGroupId' = next->'messageGroupId' THEN %[3]s <= %[4]s
	ELSE %[1]s IS NULL OR %[1]s < %[2]s END
FROM (SELECT was, next, %[5]s, %[6]s FROM (SELECT %[7]s, %[8]s OFFSET 0) AS meta (was, next) OFFSET 0) AS versioned (was, next, was_version, next_version))`,
		was.time, next.time, messageOrderSQL("was"), messageOrderSQL("next"), versionSQL("was"), versionSQL("next"), was.meta, next.meta)
}

// versionSQL is the version in a _meta. It is null for anything else that another program may have put there.
func versionSQL(meta string) string {
	return fmt.Sprintf(`CASE WHEN %[1]s->>'version' ~ '^-?[0-9]+([.][0-9]+)?$' AND length(%[1]s->>'version') <= %d THEN (%[1]s->>'version')::numeric END`, meta, maxVersionLength)
}

// messageOrderSQL is a sort key for a _meta. It casts no text, so a row from another program cannot make
// it fail: sequence numbers sort by length and then as text, and UTC times do without their Z.
func messageOrderSQL(meta string) string {
	return fmt.Sprintf(`(length(coalesce(%[1]s->>'sequenceNumber', '')), coalesce(%[1]s->>'sequenceNumber', '') COLLATE "C",
coalesce(rtrim(%[1]s->>'sentTimestamp', 'Z'), '') COLLATE "C", coalesce(%[1]s->>'messageId', '') COLLATE "C", coalesce(%[1]s->'part', '0'))`, meta)
}
