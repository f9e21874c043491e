package stage

import (
	"context"
	"iter"

	"source-sqs/document"
	"source-sqs/internal/format"
)

// RunFile is like [Stages.Run], as if the message had announced an object with the file's name and content.
func (s *Stages) RunFile(ctx context.Context, m *document.Message, file format.Input) iter.Seq2[*Result, error] {
	job := &Job{stages: s, message: m}
	return job.results(func(r *run) error {
		r.setMeta(&Pointer{Key: file.Name})
		return r.rejectIfContentFailed(ctx, "", r.splitter.Object(s.objectSplit, file, s.decode, r.pieces(ctx)))
	})
}
