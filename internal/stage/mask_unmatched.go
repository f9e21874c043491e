package stage

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/fieldname"
)

// unmatchedDocuments is the number after which a run without an end reports a name that has matched no field.
const unmatchedDocuments = 10_000

// An unmatchedName warns once of a masked name that neither matches nor resembles any field.
type unmatchedName struct {
	name      string
	log       logrus.FieldLogger
	early     *atomic.Bool // the Runner's warnsEarly
	settled   atomic.Bool  // it has matched, or has been reported
	documents atomic.Int64
}

// watchNames has the runner report the names of a queue's or a sink's mask that match nothing.
func (r *Runner) watchNames(m *mask, kind, owner string) {
	if m == nil {
		return
	}
	for _, rule := range m.rules {
		if name := rule.name.String(); rule.typos != nil {
			watch, _ := r.unmatched.LoadOrStore([3]string{kind, owner, name}, &unmatchedName{name: name, log: r.options.Log.WithField(kind, owner), early: &r.warnsEarly})
			rule.typos.unmatched = watch.(*unmatchedName)
		}
	}
}

// WarnOfMasksEarly is for a run without an end. It has a name reported once many documents have lacked it.
func (r *Runner) WarnOfMasksEarly() { r.warnsEarly.Store(true) }

// WarnOfMasks logs each masked name that has matched no field, unless that has been done. Call it at the end of a run.
func (r *Runner) WarnOfMasks() {
	var names []*unmatchedName
	for _, watch := range r.unmatched.Range {
		names = append(names, watch.(*unmatchedName))
	}
	slices.SortFunc(names, func(a, b *unmatchedName) int { return strings.Compare(a.name, b.name) })
	for _, u := range names {
		if u.documents.Load() > 0 {
			u.warn("")
		}
	}
}

// WarnOfMasks is [Runner.WarnOfMasks].
func (s *Stages) WarnOfMasks() { s.runner.WarnOfMasks() }

func (u *unmatchedName) noteMatch() {
	if u != nil {
		u.settled.Store(true)
	}
}

// countDocument adds a document that the name has not matched.
func (u *unmatchedName) countDocument() {
	if u != nil && !u.settled.Load() && u.documents.Add(1) >= unmatchedDocuments && u.early.Load() {
		u.warn(" so far")
	}
}

func (u *unmatchedName) warn(when string) {
	if !u.settled.Swap(true) {
		u.log.Warnf("The masked name %q has matched no field%s: give a field's whole name, or write %q if it is usually absent", u.name, when, u.name+fieldname.ExactMark)
	}
}
