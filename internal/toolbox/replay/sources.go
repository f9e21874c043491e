package replay

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"source-sqs/capture"
	"source-sqs/internal/sqs/sqsmodel"
)

var errReadOnce = errors.New("a pipe can be read only once, so it cannot be checked for the messages of several queues: save it to a file, or pass --yes")

// Sources returns, for each sink, the queues whose messages Run would send to it.
// It reads the whole archive and sends nothing. What cannot be read is left for Run to report.
func (r *Archived) Sources(ctx context.Context) ([][]string, error) {
	if r.Archive.isPipe {
		return nil, errReadOnce
	}
	options := r.options
	options.OnUnreadable, options.OnFailure = func(error) {}, func(error) {}
	trial := NewArchived(r.Archive, r.Config, options)
	trial.sources = make(sources, len(r.Sinks))
	err := trial.Run(ctx, nil)
	return trial.sources, err
}

// sources has, for each sink, the URLs of the queues that it is known to get messages from.
type sources [][]string

func (s sources) add(item capture.Item) {
	isSame := func(url string) bool { // one queue has several URLs
		return url == item.QueueURL || sqsmodel.Match(sqsmodel.Identify(url), sqsmodel.Identify(item.QueueURL))
	}
	if !slices.ContainsFunc(s[item.Route], isSame) {
		s[item.Route] = append(s[item.Route], item.QueueURL)
	}
}

func (s sources) allHave(queueURL []byte) bool {
	for _, known := range s {
		if !slices.ContainsFunc(known, func(url string) bool { return url == string(queueURL) }) {
			return false
		}
	}
	return true
}

// accountFor reports, without parsing a document, whether it is sure to add no source.
// A document that has the name queueUrl twice may have another queue's in its body.
func (s sources) accountFor(doc []byte) bool {
	const name = `queueUrl"` // a search is quicker from a letter than from a quote
	_, rest, _ := bytes.Cut(doc, []byte(name))
	rest, isString := bytes.CutPrefix(rest, []byte(`:"`))
	url, rest, _ := bytes.Cut(rest, []byte(`"`))
	return isString && s.allHave(url) && !bytes.Contains(rest, []byte(name))
}
