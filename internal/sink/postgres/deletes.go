package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/sink"
)

const (
	// companionSuffix has a character that no queue's name has, so that no queue's table can take the name.
	companionSuffix = "$deletes"

	// retentionDays is how long a delete is remembered. An older change can
	// spend 14 days in its queue and 14 more in a dead-letter queue.
	retentionDays = 30
	// pruneStep is how many more expired deletes a write removes than it adds.
	pruneStep = 1000

	// changesSQL is the rows that [changeArguments] describes.
	changesSQL = "unnest($1::text[], $2::timestamptz[], $3::text[]::jsonb[]) AS change (_id, _time, _meta)"
)

// companion names the table that remembers the deletes of a table.
func (n name) companion() name {
	return name{n.schema, shorten(n.table, MaxNameBytes-len(companionSuffix)) + companionSuffix}
}

// createCompanionSQL has a second constraint for the sake of its index, which pruning uses.
func createCompanionSQL(companion name) string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (_id text PRIMARY KEY, _time timestamptz NOT NULL, _meta jsonb NOT NULL, "+
		"_deleted_at timestamptz NOT NULL DEFAULT now(), UNIQUE (_deleted_at, _id))", companion)
}

func changeArguments(rows []row) []any {
	ids, times, metas := make([]string, len(rows)), make([]time.Time, len(rows)), make([]string, len(rows))
	for i, r := range rows {
		ids[i], times[i], metas[i] = r.id, time.UnixMicro(r.EventTime().UnixMicro()), orderingMeta(r.Document)
	}
	return []any{ids, times, metas}
}

func isDelete(r row) bool { return r.Deleted }

// split keeps the order of the rows.
func split(rows []row, matches func(row) bool) (matching, others []row) {
	others = make([]row, 0, len(rows))
	for _, r := range rows {
		if matches(r) {
			matching = append(matching, r)
		} else {
			others = append(others, r)
		}
	}
	return matching, others
}

// applyDeletes carries out the deletes among the rows, and returns the other rows that no remembered delete is later than.
func (in insert) applyDeletes(ctx context.Context, conn *pgx.Conn) ([]row, error) {
	deletes, others := split(in.rows, isDelete)
	if err := in.lockChanges(ctx, conn, len(deletes) > 0); err != nil {
		return nil, err
	}
	companion := in.layout.resolved.companion()
	found, err := existsNow(ctx, conn, companion)
	if err != nil || !found && len(deletes) == 0 {
		return others, err
	}
	if !found {
		if _, err := conn.Exec(ctx, createCompanionSQL(companion)); err != nil {
			return nil, err
		}
	}
	if len(deletes) > 0 {
		if err := in.delete(ctx, conn, deletes); err != nil {
			return nil, err
		}
	}
	if len(deletes) > 0 || in.prunes {
		if _, err := conn.Exec(ctx, pruneSQL(companion, len(deletes)+pruneStep)); err != nil {
			return nil, err
		}
	}
	return withoutDeleted(ctx, conn, companion, others)
}

// lockChanges lets a transaction that deletes run alone among the table's writers. Row locks are not enough: a key may
// have no row, and then a delete and an older insert would each miss the other. Later statements see all earlier commits.
func (t relation) lockChanges(ctx context.Context, conn *pgx.Conn, deletes bool) error {
	lock := "pg_advisory_xact_lock_shared"
	if deletes {
		lock = "pg_advisory_xact_lock"
	}
	_, err := conn.Exec(ctx, "SELECT "+lock+"(hashtext('source-sqs changes'), $1::text::regclass::oid::int)", t.name.String())
	return err
}

// existsNow reads the catalog itself. Within a transaction, the cache behind to_regclass can miss a new table.
func existsNow(ctx context.Context, conn *pgx.Conn, n name) (found bool, err error) {
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_class JOIN pg_namespace s ON s.oid = relnamespace
WHERE nspname = $1::name AND relname = $2::name)`, n.schema, n.table).Scan(&found)
	return found, err
}

// delete remembers the deletes, and removes each row that is not later than its own.
func (t relation) delete(ctx context.Context, conn *pgx.Conn, deletes []row) error {
	arguments := changeArguments(deletes)
	for _, statement := range []string{rememberSQL(t.layout.resolved.companion()), t.deleteSQL()} {
		if _, err := conn.Exec(ctx, statement, arguments...); err != nil {
			return err
		}
	}
	if !t.rowSecurity {
		return nil
	}
	// A policy keeps a row from being deleted without any error.
	left, err := conn.Exec(ctx, fmt.Sprintf("SELECT FROM %s AS stored, %s WHERE %s", t.name, changesSQL, t.deletedSQL()), arguments...)
	if err == nil && left.RowsAffected() > 0 {
		return sink.Permanent(fmt.Errorf("row security keeps rows of the table %s from being deleted: give the user a policy FOR DELETE", t.name))
	}
	return err
}

func (t relation) deleteSQL() string {
	return fmt.Sprintf("DELETE FROM %s AS stored USING %s WHERE %s", t.name, changesSQL, t.deletedSQL())
}

// deletedSQL is the condition on which the delete "change" removes the row "stored".
func (t relation) deletedSQL() string {
	return "stored._id = change._id AND " + replacesSQL(t.place("stored"), changePlace("change"))
}

func rememberSQL(companion name) string {
	return fmt.Sprintf(`INSERT INTO %s AS stored (_id, _time, _meta) SELECT * FROM %s
ON CONFLICT (_id) DO UPDATE SET _time = excluded._time, _meta = excluded._meta, _deleted_at = now() WHERE %s`,
		companion, changesSQL, replacesSQL(changePlace("stored"), changePlace("excluded")))
}

func pruneSQL(companion name, limit int) string {
	return fmt.Sprintf(`DELETE FROM %[1]s WHERE _id = ANY (ARRAY(SELECT _id FROM %[1]s
WHERE _deleted_at < now() - interval '%d days' ORDER BY _deleted_at LIMIT %d FOR UPDATE SKIP LOCKED))`, companion, retentionDays, limit)
}

func supersededSQL(companion name) string {
	return fmt.Sprintf("SELECT _id FROM %s AS stored JOIN %s USING (_id) WHERE NOT %s", companion, changesSQL, replacesSQL(changePlace("stored"), changePlace("change")))
}

// withoutDeleted drops the rows that are older than a remembered delete. Most keys have none, so it asks by ID first.
func withoutDeleted(ctx context.Context, conn *pgx.Conn, companion name, rows []row) ([]row, error) {
	candidates, _, err := splitByPresence(ctx, conn, companion, rows)
	if err != nil || len(candidates) == 0 {
		return rows, err
	}
	superseded, err := selectIDs(ctx, conn, supersededSQL(companion), changeArguments(candidates)...)
	return slices.DeleteFunc(rows, func(r row) bool { return superseded[r.id] }), err
}

// splitByPresence separates the rows whose IDs a table has from the rest.
func splitByPresence(ctx context.Context, conn *pgx.Conn, n name, rows []row) (present, absent []row, err error) {
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	// LIMIT has each ID looked up in the index. For a join, the planner would rather read a whole table of moderate size.
	query := fmt.Sprintf("SELECT _id FROM unnest($1::text[]) AS change (_id), LATERAL (SELECT FROM %s AS stored WHERE stored._id = change._id LIMIT 1) AS found", n)
	found, err := selectIDs(ctx, conn, query, ids)
	present, absent = split(rows, func(r row) bool { return found[r.id] })
	return present, absent, err
}

func selectIDs(ctx context.Context, conn *pgx.Conn, query string, arguments ...any) (map[string]bool, error) {
	rows, _ := conn.Query(ctx, query, arguments...) // ForEachRow returns the error
	var id string
	ids := map[string]bool{}
	_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
		ids[id] = true
		return nil
	})
	return ids, err
}

// checkDeletes finds what would keep a writer of keyed rows from respecting deletes or, if it has its own, from applying them.
func (t relation) checkDeletes(ctx context.Context, conn *pgx.Conn, hasDeletes bool) error {
	companion := t.layout.resolved.companion()
	// Planning checks the user's privileges, and runs no trigger.
	plan := func(privileges string, on name, statement string, arguments ...any) error {
		_, err := conn.Exec(ctx, "EXPLAIN "+statement, arguments...)
		if hasCode(err, insufficientPrivilege) {
			return sink.Permanent(fmt.Errorf("the user lacks a privilege that deletes in the table %s call for: run GRANT %s ON %s TO %s",
				t.name, privileges, on, quote(conn.Config().User)))
		}
		return err
	}
	none := changeArguments(nil)
	found, err := existsNow(ctx, conn, companion)
	switch {
	case err != nil || !found && !hasDeletes:
		return err
	case !hasDeletes:
		return plan("SELECT", companion, supersededSQL(companion), none...)
	case !found:
		err = checkCreate(ctx, conn, companion, createCompanionSQL(companion))
	default:
		const all = "SELECT, INSERT, UPDATE, DELETE"
		if err = plan(all, companion, rememberSQL(companion), none...); err == nil {
			err = plan(all, companion, pruneSQL(companion, 0))
		}
	}
	return cmp.Or(plan("DELETE", t.name, t.deleteSQL(), none...), err)
}
