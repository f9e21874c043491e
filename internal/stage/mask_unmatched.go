package stage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/fieldname"
)

const (
	unmatchedDocuments = 100 // after which a name that has matched no field is reported
	maxNamedFields     = 5
)

// plainName leaves out the keys that are likely to be data, which must not be logged.
var plainName = regexp.MustCompile(`^[\pL_][\pL_ .-]*\d{0,2}$`)

const maxPlainName = 64 // bytes

// An unmatchedName warns once of a masked name that matches no field.
type unmatchedName struct {
	name    string
	log     logrus.FieldLogger
	settled atomic.Bool // it has matched, or has been reported

	mu        sync.Mutex
	documents int
	fields    []string // that have the name as a word
}

// watchNames has the runner report the names of a queue's or a sink's mask that match nothing.
func (r *Runner) watchNames(m *mask, kind, owner string) {
	if m == nil {
		return
	}
	for _, rule := range m.rules {
		if name := rule.name.String(); rule.typos != nil {
			watch, _ := r.unmatched.LoadOrStore([3]string{kind, owner, name}, &unmatchedName{name: name, log: r.options.Log.WithField(kind, owner)})
			rule.typos.unmatched = watch.(*unmatchedName)
		}
	}
}

// WarnOfMasks logs each masked name that has matched no field, unless that has been done. Call it at the end of a run.
func (r *Runner) WarnOfMasks() {
	for _, watch := range r.unmatched.Range {
		watch.(*unmatchedName).count(0, 1)
	}
}

// WarnOfMasks is [Runner.WarnOfMasks].
func (s *Stages) WarnOfMasks() { s.runner.WarnOfMasks() }

func (u *unmatchedName) isOpen() bool { return u != nil && !u.settled.Load() }

func (u *unmatchedName) noteMatch() {
	if u != nil {
		u.settled.Store(true)
	}
}

func (u *unmatchedName) noteField(key []byte) {
	words := func(name []byte) string { return "_" + fieldname.InLog(name) + "_" }
	if !u.isOpen() || len(key) > maxPlainName || !plainName.Match(key) || !strings.Contains(words(key), words([]byte(u.name))) {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if field := fmt.Sprintf("%q", key); len(u.fields) < maxNamedFields && !slices.Contains(u.fields, field) {
		u.fields = append(u.fields, field)
	}
}

// count adds documents that the name has not matched, and warns if there have been enough.
func (u *unmatchedName) count(documents, enough int) {
	if !u.isOpen() {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.documents += documents; u.documents < enough || u.settled.Swap(true) {
		return
	}
	var seen string
	if len(u.fields) > 0 {
		seen = ", and does not cover " + strings.Join(u.fields, ", ")
	}
	u.log.Warnf("The masked name %q has matched no field%s: give a field's whole name, or write %q if it is usually absent",
		u.name, seen, u.name+fieldname.ExactMark)
}
