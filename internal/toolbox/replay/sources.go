package replay

import (
	"context"
	"errors"
	"slices"

	"source-sqs/internal/sqs/sqsmodel"
)

// maxSources is as many queues as one line can name.
const maxSources = 10

var errReadOnce = errors.New("a pipe can be read only once, so it cannot be checked for the messages of several queues: save it to a file, or pass --yes")

// SourcesOf returns the URLs or names of the first few queues whose messages Run would send to one of the branches.
// It reads the whole archive and sends nothing. What cannot be read is left for Run to report.
func (r *Replay) SourcesOf(ctx context.Context, branch int) (urls []string, err error) {
	if r.archive.isPipe {
		return nil, errReadOnce
	}
	options := r.options
	options.OnUnreadable, options.OnFailure = func(error) {}, func(error) {}
	trial, err := New(r.archive, r.branches[branch:branch+1], r.bindings, options)
	if err != nil {
		return nil, err
	}
	trial.onCounted = func(url string) {
		if len(urls) == maxSources || slices.Contains(urls, url) {
			return
		}
		// One queue has several URLs.
		if !slices.ContainsFunc(urls, func(known string) bool { return sqsmodel.Match(sqsmodel.Identify(known), sqsmodel.Identify(url)) }) {
			urls = append(urls, url)
		}
	}
	err = trial.Run(ctx, nil)
	return urls, err
}
