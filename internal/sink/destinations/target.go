package destinations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/object"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// writeStatement is the Sid of the IAM statement that allows writing to the sink.
const writeStatement = "WriteDocuments"

// A Target is one configured sink, with its row and its parsed URL.
type Target struct {
	Row
	Name    string // in logs, metrics and dead letters
	Address object.Address
	Config  config.Sink
	Queues  stage.QueueMatcher // of its queues option

	statement string         // the Sid of its IAM statement
	bindings  []spec.Binding // those that may feed it

	opened *atomic.Pointer[snapshot.Table] // a table, once it is open; only that says where a catalog keeps its files
}

// An Env is what a constructor may need besides its sink's configuration.
type Env struct {
	Stdout io.Writer
	Copies bool // nothing is deleted once it is stored
	Log    logrus.FieldLogger
	// Account loads the AWS credentials. It uses region only if none is configured.
	Account func(ctx context.Context, region string) (connect.Account, error)
	// Sources are the queues that feed the sink, and Bindings all those of the configuration.
	Sources, Bindings []spec.Binding
	// ClientFor connects to SQS in a binding's region, with its role.
	ClientFor func(context.Context, spec.Binding) (*sqs.Client, error)
}

// queueNames leaves out the bindings that are prefixes.
func (e Env) queueNames() (names []string) {
	for _, source := range e.Sources {
		if source.QueueURL != "" {
			names = append(names, source.QueueName())
		}
	}
	return names
}

// A UsageError is a mistake in the configuration that is found only when the sink is opened.
type UsageError struct{ error }

// ErrNoScheme is part of the error for a bare name or path.
var ErrNoScheme = errors.New("it has no scheme, such as sqs: before a queue or file: before a folder")

// Resolve finds a sink's row and parses its URL. The error is worded to follow the name of a flag or field.
func Resolve(c config.Sink) (Target, error) {
	url := string(c.URL)
	scheme, _, _ := strings.Cut(strings.ToLower(url), ":")
	for _, row := range Table() {
		if slices.Contains(row.schemes, scheme) {
			address, err := row.parse(url)
			return Target{
				Row: row, Name: cmp.Or(c.Name, string(row.Kind)), Address: address, Config: c, Queues: stage.NewQueueMatcher(c.Queues),
				statement: writeStatement, opened: new(atomic.Pointer[snapshot.Table]),
			}, err
		}
	}
	if strings.Contains(scheme, "iceberg") {
		return Target{}, errIcebergScheme
	}
	if strings.HasPrefix(url, "arn:") && strings.Contains(url, ":sqs:") {
		return Target{}, errors.New("is a queue's ARN: to forward messages to it, put sqs: before it")
	}
	if url != "" && !strings.Contains(url, ":") {
		return Target{}, fmt.Errorf("%w; %w", unknownURL(), ErrNoScheme)
	}
	return Target{}, unknownURL()
}

func unknownURL() error { return errors.New("must be " + Syntaxes()) }

// Syntaxes lists the forms of a sink's URL.
func Syntaxes() string {
	var forms []string
	for _, row := range Table() {
		forms = append(forms, row.Syntax)
	}
	last := len(forms) - 1
	return strings.Join(forms[:last], ", ") + " or " + forms[last]
}

// Targets resolves and names the sinks of a file. A sink whose URL is invalid, which [Check] reports, gives a zero Target.
func Targets(file config.File) []Target {
	sinks := file.AllSinks()
	targets := make([]Target, len(sinks))
	unnamed, numbered := map[object.Kind]int{}, map[object.Kind]int{}
	for i, c := range sinks {
		if t, err := Resolve(c); err == nil {
			if targets[i] = t; c.Name == "" {
				unnamed[t.Kind]++
			}
		}
	}
	for i, t := range targets {
		targets[i].bindings = slices.DeleteFunc(slices.Clone(file.Bindings), func(b spec.Binding) bool { return !t.MayTake(b) })
		if len(targets) > 1 { // sinks need different actions, so they cannot share a statement
			targets[i].statement += strconv.Itoa(i + 1)
		}
		if t.Config.Name == "" && unnamed[t.Kind] > 1 {
			numbered[t.Kind]++
			targets[i].Name = fmt.Sprintf("%s-%d", t.Kind, numbered[t.Kind])
		}
	}
	return targets
}

// Label identifies the sink in a message: by its address, and by its name too unless that is only its kind.
func (t Target) Label() string {
	if t.Name == string(t.Kind) {
		return t.Address.Name
	}
	return t.Name + " (" + t.Address.Name + ")"
}

// Raw reports whether the sink stores messages as they were received, and not documents.
func (t Target) Raw() bool {
	return t.Config.Format == config.FormatRaw || t.Config.Format == "" && t.rawByDefault
}

// Dedupes reports whether the sink leaves out a redelivered document that it already has.
func (t Target) Dedupes() bool { return t.Accepts("dedupe") && t.Config.Dedupes() }

func (t Target) takesDeletes() bool {
	return slices.ContainsFunc(t.bindings, func(b spec.Binding) bool { return b.DeleteWhen != "" })
}

// TakesRaw reports whether the sink accepts format raw.
func (t Target) TakesRaw() bool { return t.takesRaw }

// Contains reports whether another sink writes in the folder or prefix that all of this one's files are under, or to the same catalog's table.
func (t Target) Contains(other Target) bool {
	if t.usesCatalog() && t.Address.Name == other.Address.Name {
		return true
	}
	return t.Address.Kind != "" && t.Address.Kind == other.Address.Kind && t.Address.Bucket == other.Address.Bucket && strings.HasPrefix(other.root(), t.root())
}

// SameTable reports whether two URLs name one Iceberg table in the same way.
func (t Target) SameTable(other Target) bool {
	if t.usesCatalog() || other.usesCatalog() {
		return t.Address.Name == other.Address.Name
	}
	return t.IsTable() && other.IsTable() && t.Contains(other) && other.Contains(t)
}

// SameCatalog reports whether two tables are in one REST catalog.
func (t Target) SameCatalog(other Target) bool {
	a, b := t.Address.Server, other.Address.Server
	return t.usesCatalog() && other.usesCatalog() && a.Scheme == b.Scheme && a.Host == b.Host && a.Path == b.Path
}

// root is the absolute folder, or the prefix, that comes before any placeholder.
func (t Target) root() string {
	location := t.Address.Prefix
	if t.Address.Path != "" {
		absolute, _ := filepath.Abs(t.Address.Path) // without a working folder, no relative path can be opened
		location = filepath.ToSlash(absolute)
	}
	root, _, _ := strings.Cut(strings.TrimPrefix(path.Clean("/"+location)+"/", "//"), "%{")
	return root
}

// Warnings describes the likely mistakes in the URL.
func (t Target) Warnings() []string {
	if t.warnings == nil {
		return nil
	}
	return t.warnings(t.Address)
}

// Allow adds the permissions that writing needs to a set of IAM policies.
func (t Target) Allow(set *policy.Set) error {
	if t.allow == nil {
		return nil
	}
	return t.allow(t, set)
}

// Place returns the folder, prefix, index, table or topic to which a record would be written now, without any secret.
func (t Target) Place(r *sink.Record, now time.Time) string {
	if t.place == nil {
		return t.Address.Name
	}
	return t.place(t, r, now)
}
