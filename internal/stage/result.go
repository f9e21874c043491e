package stage

import (
	"cmp"
	"strings"
	"time"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/internal/reject"
)

// DeadLetters is the [Output.Sink] of a dead letter.
const DeadLetters = -1

// Meta is what the stages add to a document's _meta, for sinks to use without parsing it.
type Meta struct {
	// Part is the document's position among those of its message, before filtering.
	// HasPart says whether the binding can make several documents of a message.
	Part    int
	HasPart bool
	// UserKey is _meta.key, and Time is _meta.time. They are zero unless the binding has those stages.
	UserKey string
	Time    time.Time
	// Version is _meta.version, which is empty without that stage; see [CompareVersions]. Deleted is set if _meta.op is "d".
	Version string
	Deleted bool
}

// A Result is what became of one piece of a message. It and its documents are valid until the next result.
type Result struct {
	Meta
	// Input is the document after the binding's mask, and Document is what its other stages made of that.
	// If a stage failed or dropped it, both are that stage's input.
	Input, Document []byte
	unmasked        []byte // before the binding's mask, if that ran

	// Choice says how the payload was read. It is nil if that was not decoded or split.
	Choice *format.Choice

	DroppedBy string        // Filter or Transform
	Rejection *reject.Error // of one of the binding's stages, or of routing

	// SinkRejections are those of the sinks' own stages.
	SinkRejections []*reject.Error

	// Outputs must all be durable before the message is deleted.
	Outputs []Output
	// Failure is a rejection, of the binding or of a sink, that no dead letter stands for. The message must not be deleted.
	Failure *reject.Error
}

// An Output is a document on its way to one sink, or to the dead letters.
type Output struct {
	Sink     int // a position in Options.Sinks, or DeadLetters
	Document []byte
	// Message is what the sink may know of the message. It has the attributes that the document has, and no body if
	// that is masked. For a raw sink it is the message to store. It stays valid as long as the original does.
	Message *document.Message
	// Masked lists the names that masks have dropped or hashed, so that a replay does not hash a hash.
	Masked []string
	// Rejection is set for a dead letter.
	Rejection *reject.Error
}

// CompareVersions orders two values of [Meta.Version] by number. The empty one comes first.
func CompareVersions(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(len(a), len(b))
	}
	a, aNegative := strings.CutPrefix(a, "-")
	b, bNegative := strings.CutPrefix(b, "-")
	switch {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	aWhole, aFraction, _ := strings.Cut(a, ".")
	bWhole, bFraction, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), cmp.Compare(aWhole, bWhole), cmp.Compare(aFraction, bFraction))
}
