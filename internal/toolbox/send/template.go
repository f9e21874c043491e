package send

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqsmodel"
)

const maxDelay = 15 * time.Minute

// Flags are the command-line options that apply to every message. Errors use their flag names.
type Flags struct {
	RoutingKey  string
	ContentType *string  // nil leaves it to the first message; empty sends none
	Attributes  []string // each as NAME[:TYPE]=VALUE
	Delay       time.Duration

	Group, GroupFrom   string
	DedupID, DedupFrom string
	DedupContent       bool

	Objects bool // the messages announce objects, each of which is by default a FIFO group
}

// A Template makes messages of lines, for one kind of queue.
type Template struct {
	flags                Flags
	fifo                 bool
	attributes           []document.Attribute
	groupFrom, dedupFrom *pointer
}

// NewTemplate rejects flags that SQS does not allow, or that contradict each other or the kind of queue.
func NewTemplate(f Flags, fifo bool) (*Template, error) {
	t := &Template{flags: f, fifo: fifo}
	var groupErr, dedupErr error
	t.groupFrom, groupErr = parsePointer("--group-from", f.GroupFrom)
	t.dedupFrom, dedupErr = parsePointer("--dedup-from", f.DedupFrom)
	err := cmp.Or(f.check(fifo), groupErr, dedupErr, checkID("--group", f.Group), checkID("--dedup-id", f.DedupID), t.readAttributes())
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (f Flags) check(fifo bool) error {
	groupings, deduplications := given(f.Group != "", f.GroupFrom != ""), given(f.DedupID != "", f.DedupFrom != "", f.DedupContent)
	switch {
	case groupings > 1:
		return errors.New("give --group or --group-from, not both")
	case deduplications > 1:
		return errors.New("give only one of --dedup-id, --dedup-from and --dedup-content")
	case fifo && groupings == 0 && !f.Objects:
		return errors.New("a FIFO queue needs a group for each message: give --group ID or --group-from POINTER")
	case fifo && f.Delay != 0:
		return errors.New("--delay does not apply to a FIFO queue, which has one delay for all its messages")
	case !fifo && deduplications > 0:
		return errors.New("--dedup-id, --dedup-from and --dedup-content apply only to a FIFO queue, whose name ends in .fifo")
	case f.Delay < 0 || f.Delay > maxDelay || f.Delay%time.Second != 0:
		return errors.New("--delay must be whole seconds, up to 15m")
	}
	return nil
}

func given(flags ...bool) int {
	return len(slices.DeleteFunc(flags, func(set bool) bool { return !set }))
}

func checkID(flag, id string) error {
	if err := checkToken(id); err != nil && id != "" {
		return fmt.Errorf("%s %w", flag, err)
	}
	return nil
}

func (t *Template) readAttributes() error {
	for _, known := range []struct{ flag, name, value string }{
		{"--routing-key", sqsmodel.RoutingKeyAttribute, t.flags.RoutingKey},
		{"--content-type", sqsmodel.ContentTypeAttribute, *cmp.Or(t.flags.ContentType, new(""))},
	} {
		if known.value == "" {
			continue
		}
		a, err := newAttribute(known.name, "String", known.value)
		if err != nil {
			return fmt.Errorf("%s %w", known.flag, err)
		}
		t.attributes = append(t.attributes, a)
	}
	for _, text := range t.flags.Attributes {
		a, err := parseAttribute(text)
		switch {
		case err != nil:
			return err
		case a.Name == sqsmodel.ContentTypeAttribute:
			return fmt.Errorf("set the attribute %s with --content-type", a.Name)
		case slices.ContainsFunc(t.attributes, func(b document.Attribute) bool { return a.Name == b.Name }):
			return fmt.Errorf("the attribute %s is given twice", a.Name)
		}
		t.attributes = append(t.attributes, a)
	}
	if n := len(t.attributes); n > sqsmodel.MaxAttributes {
		return fmt.Errorf("SQS takes %d attributes, and these are %d, counting any --routing-key and --content-type", sqsmodel.MaxAttributes, n)
	}
	return nil
}
