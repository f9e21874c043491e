package deadletter

import "context"

// A Walk goes through files of dead letters, and reports each failure that need not stop it.
type Walk struct {
	Reader *Reader
	Report func(error)

	Files      []File
	Unlisted   error // the listing's error, if Files may be incomplete
	Unreadable int   // files that were skipped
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
func (w *Walk) Each(ctx context.Context, visit func(File, *Content) error) error {
	for _, file := range w.Files {
		if err := w.Visit(ctx, file, visit); err != nil {
			return err
		}
	}
	return nil
}

// Visit is Each for one file. The content can be used only until visit returns.
func (w *Walk) Visit(ctx context.Context, file File, visit func(File, *Content) error) (err error) {
	unreadable := w.Reader.Read(ctx, file, func(content *Content) {
		if err = context.Cause(ctx); err == nil {
			err = visit(file, content)
		}
	})
	if unreadable == nil {
		return err
	}
	if ctx.Err() == nil {
		w.Unreadable++
		w.Report(unreadable)
	}
	return context.Cause(ctx)
}
