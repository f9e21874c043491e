package dlq

import "context"

// A Walk goes through files of dead letters, and reports each failure that need not stop it.
type Walk struct {
	Reader *Reader
	Report func(error)

	Files      []File
	Unlisted   error // the listing's error, if Files may be incomplete
	Unreadable int   // files that Each has passed over
}

// Walk lists the files. It fails only if the listing failed before any file was found.
func (r *Reader) Walk(ctx context.Context, report func(error)) (*Walk, error) {
	files, err := r.Files(ctx)
	if len(files) == 0 && err != nil {
		return nil, err
	}
	return &Walk{Reader: r, Report: report, Files: files, Unlisted: err}, nil
}

// Each visits the files that can be read, oldest first, until visit fails.
func (w *Walk) Each(ctx context.Context, visit func(File, []Entry) error) error {
	for _, file := range w.Files {
		entries, err := w.Reader.Read(ctx, file)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			w.Unreadable++
			w.Report(err)
		} else if err := visit(file, entries); err != nil {
			return err
		}
	}
	return nil
}
