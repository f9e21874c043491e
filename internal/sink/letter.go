package sink

import (
	"cmp"
	"errors"

	"source-sqs/document"
	"source-sqs/internal/reject"
)

// stagesPlugin is the Plugin of a letter from a failed stage.
const stagesPlugin = "stages"

// A Letter is a document that a destination or a stage rejected, and why.
type Letter struct {
	// Sink names the sink that rejected it, or whose filter or transform failed. It is empty for a sole sink without a name or routing.
	Sink string

	Plugin string // the kind of destination, such as "opensearch"; or "stages"
	Target string // its index, host, bucket, queue or folder; or the queue whose stage failed
	ID     string // the document's, which is OpenSearch's _id

	Status int // HTTP's, or 0 if there was none
	Reason string

	// Stage is set if a stage failed. Document is then the stage's input, which no transform has changed.
	Stage    string
	Detail   string   // more about the failure, which may quote the document
	RawSinks []string // the raw sinks that have the message already

	Masked   []string          // the names that masks have hidden in Document
	Document []byte            // one compact JSON object
	Original *document.Message // set if the destination takes messages and not documents, or if a stage failed before there was a document
}

// letter returns the dead letter of a rejected record.
func (t Traits) letter(r *Record, sinkName string) Letter {
	l := Letter{Sink: sinkName, Plugin: t.Kind, Target: t.Target, ID: r.ID(), Masked: r.Masked, Document: r.Document}
	if !t.NeedsMessage || t.Forwards { // otherwise the message has no body
		l.Original = r.Message
	}
	if rejection, ok := errors.AsType[*reject.Error](r.failure); ok && rejection.Stage == "" {
		l.Status, l.Reason = rejection.Status, cmp.Or(rejection.Detail, rejection.Reason)
	} else if ok {
		l.Sink, l.Plugin, l.Target = rejection.Sink, stagesPlugin, r.QueueName()
		l.Stage, l.Reason, l.Detail = rejection.Stage, rejection.Reason, rejection.Detail
		l.RawSinks = rejection.RawSinks
	}
	return l
}
