package postgres

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// MaxNameBytes is the length at which PostgreSQL silently cuts a name.
	MaxNameBytes = 63

	queueField = "%{queue}"
)

var (
	// urlParts are the scheme, the user and password, the hosts, the database and the options.
	urlParts  = regexp.MustCompile(`^(\w+)://([^@/?]*@)?((?:(?:\[[^\]@/]+\]|[^\[\]@/?:,]*)(?::\d{1,5})?,?)*)(/[^@?]*)?(?:\?(.*))?$`)
	tableName = regexp.MustCompile(`^(?:("(?:[^"]|"")+"|[^."][^.]*)\.)?("(?:[^"]|"")+"|[^."][^.]*)$`)

	errURL = errors.New("is not a valid URL: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?table=NAME, " +
		"with %-escapes for punctuation in a password")
)

// A URL is a sink's parsed URL.
type URL struct {
	Name string // for logs: it has no user, password or options, except for the table

	connection string // without the table, which PostgreSQL would take for a setting
	table      name   // may contain queueField
}

// ParseURL separates the table from the options that PostgreSQL knows. Its error is worded to follow the name of a
// flag or field, and never quotes the URL.
func ParseURL(text string) (URL, error) {
	parts := urlParts.FindStringSubmatch(text)
	// With no database before it, pgx takes an @ among the options for the end of a password.
	if parts == nil || parts[4] == "" && strings.Contains(parts[5], "@") {
		return URL{}, errURL
	}
	user, server := parts[2], parts[3]+parts[4]
	var table string
	var options []string
	for option := range strings.FieldsFuncSeq(parts[5], func(r rune) bool { return r == '&' }) {
		switch key, value, hasValue := strings.Cut(option, "="); {
		case !hasValue || strings.Contains(key, "@"):
			return URL{}, errURL
		case resemblesTable(strings.ToLower(key)):
			return URL{}, errors.New("has an option that PostgreSQL does not know: did you mean table=NAME?")
		case !strings.EqualFold(key, "table"):
			options = append(options, option)
		case value == "" || table != "":
			return URL{}, errors.New("must have one table=NAME, or none to use each queue's name")
		default:
			table = value
		}
	}
	u := URL{Name: "postgres://" + server, connection: "postgres://" + user + server}
	if table != "" {
		u.Name += "?table=" + table
	}
	if len(options) > 0 {
		u.connection += "?" + strings.Join(options, "&")
	}
	var err error
	u.table, err = parseTable(cmp.Or(table, queueField))
	return u, err
}

// resemblesTable reports whether an option is a mistake for table. A name with a dot is a custom setting.
func resemblesTable(key string) bool {
	return key != "table" && !strings.Contains(key, ".") && (strings.HasPrefix(key, "table") || levenshtein.ComputeDistance(key, "table") <= 2)
}

// NameFor is like Name, with the table that a queue's documents go to.
func (u URL) NameFor(queue string) string {
	server, _, _ := strings.Cut(u.Name, "?")
	return server + "?table=" + u.table.forQueue(queue).String()
}

// A name is a table's. Without a schema, the search path finds the table.
type name struct{ schema, table string }

func parseTable(text string) (name, error) {
	text, err := url.PathUnescape(strings.ReplaceAll(text, "%{", "%25{"))
	parts := tableName.FindStringSubmatch(text)
	switch {
	case err != nil || parts == nil || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return name{}, errors.New("has an invalid table: write table=NAME or table=SCHEMA.NAME, with double quotes around a name that has a dot")
	case strings.Contains(strings.ReplaceAll(text, queueField, ""), "%{"):
		return name{}, errors.New("has a placeholder that a table cannot take: only %{queue} is filled in")
	}
	n := name{unquote(parts[1]), unquote(parts[2])}
	for _, part := range []string{n.schema, n.table} {
		if len(strings.ReplaceAll(part, queueField, "")) > MaxNameBytes {
			return name{}, fmt.Errorf("has a table or schema name longer than PostgreSQL's limit of %d bytes", MaxNameBytes)
		}
	}
	return n, nil
}

func unquote(part string) string {
	if strings.HasPrefix(part, `"`) {
		return strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
	}
	return part
}

func (n name) needsQueue() bool {
	return strings.Contains(n.schema, queueField) || strings.Contains(n.table, queueField)
}

// forQueue fills in the queue.
func (n name) forQueue(queue string) name {
	fill := func(part string) string { return shorten(strings.ReplaceAll(part, queueField, queue), MaxNameBytes) }
	return name{fill(n.schema), fill(n.table)}
}

// shorten makes a name that is too long end in a hash, so that it still differs from any other.
func shorten(part string, maxBytes int) string {
	if len(part) <= maxBytes {
		return part
	}
	sum := sha256.Sum256([]byte(part))
	suffix := fmt.Sprintf("_%x", sum[:6])
	return strings.ToValidUTF8(part[:maxBytes-len(suffix)], "") + suffix
}

func compareNames(a, b name) int { return strings.Compare(a.String(), b.String()) }

// String returns the name as SQL.
func (n name) String() string {
	if n.schema == "" {
		return quote(n.table)
	}
	return quote(n.schema) + "." + quote(n.table)
}
