package stage

import (
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/fieldname"
)

// unmatchedDocuments is the number after which a name that has matched no field is reported.
const unmatchedDocuments = 100

// An unmatchedName warns once of a masked name that neither matches nor resembles any field.
type unmatchedName struct {
	name      string
	log       logrus.FieldLogger
	settled   atomic.Bool // it has matched, or has been reported
	documents atomic.Int64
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

func (u *unmatchedName) noteMatch() {
	if u != nil {
		u.settled.Store(true)
	}
}

// count adds documents that the name has not matched, and warns if there have been enough.
func (u *unmatchedName) count(documents, enough int64) {
	if u != nil && !u.settled.Load() && u.documents.Add(documents) >= enough && !u.settled.Swap(true) {
		u.log.Warnf("The masked name %q has matched no field: give a field's whole name, or write %q if it is usually absent", u.name, u.name+fieldname.ExactMark)
	}
}
