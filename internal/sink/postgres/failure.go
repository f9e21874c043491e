package postgres

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// These are SQLSTATE codes.
const (
	uniqueViolation       = "23505"
	insufficientPrivilege = "42501"
	readOnlyTransaction   = "25006"
	transactionTimeout    = "25P04"
	queryCanceled         = "57014" // as by statement_timeout
	protocolViolation     = "08P01" // also PgBouncer's answer to a wrong password
)

var errReadOnly = errors.New("the server is read-only: if no failover is under way, connect to the primary")

func hasCode(err error, code string) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && answer.Code == code
}

// class is the first two characters of the SQLSTATE.
func class(answer *pgconn.PgError) string { return fmt.Sprintf("%.2s", answer.Code) }

// writeFailure describes the failure of a transaction. It leaves out PostgreSQL's DETAIL and CONTEXT, which quote rows.
func writeFailure(err error, batch *sink.Batch) error {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	if causedByRow(answer) {
		return &reject.Error{Type: "SQLSTATE " + answer.Code, Detail: answer.Message}
	}
	redacted := &pgconn.PgError{Severity: answer.Severity, Code: answer.Code, Message: sink.Excerpt(answer.Message, batch.Lines())}
	if answer.Code == queryCanceled || answer.Code == transactionTimeout {
		return sink.TooSlow(fmt.Errorf("%w: if this goes on, raise the server's time limit, or look for a lock or a slow trigger", redacted))
	}
	return sink.WithAnswer(classify(redacted), answer.Message)
}

func causedByRow(answer *pgconn.PgError) bool {
	switch class(answer) {
	case "22", "23", "44", "P0": // bad data, a constraint, a check option, a trigger's exception
		return true
	case "21": // two IDs that the table's collation takes for one, which smaller batches keep apart
		return true
	case "54": // a limit on a value's size or depth, unless the server has run out of transaction IDs
		return answer.Routine != "GetNewTransactionId" && answer.Routine != "GetNewMultiXactId"
	}
	return answer.Code == insufficientPrivilege && answer.Routine == "ExecWithCheckOptions" // a row security policy
}

// causedByTable reports whether a transient failure may leave other tables writable: a lock, or the state of an object.
func causedByTable(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"09", "27", "2F", "38", "39", "55", "XX"}, class(answer))
}

func inTable(n name, err error) error { return fmt.Errorf("writing to the table %s: %w", n, err) }

// classify marks the failures that an operator must fix. All others are transient.
func classify(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return sink.Permanent(fmt.Errorf("%w: check the host's name, and name its certificate authority with sslrootcert", err))
	}
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	var hint string
	switch class(answer) {
	case "28":
		hint = "check the user, the password, sslmode and the server's pg_hba.conf"
	case "3D":
		hint = "create the database, or correct its name in the URL"
	case "0A", "22", "3F", "42":
		hint = "check the table, and the options in the URL"
	default:
		return err
	}
	if answer.Code == insufficientPrivilege {
		hint = "grant the user CONNECT on the database, USAGE on the schema, and SELECT, INSERT and UPDATE on the table. Deletes also need DELETE, and all four on its companion table"
	}
	return sink.Permanent(fmt.Errorf("%w: %s", err, hint))
}
