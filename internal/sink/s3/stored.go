package s3sink

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sink/partition"
)

// storedObjects is the [partition.FileStore] of a bucket.
type storedObjects struct{ *destination }

// List starts at the first key with a late enough time in it, so older objects cost nothing.
func (s storedObjects) List(ctx context.Context, prefix string, since time.Time) (files []partition.File, err error) {
	for object, err := range s.bucket.ListAfter(ctx, prefix, prefix+since.UTC().Format(nameTime)) {
		if err != nil {
			return nil, classify(err)
		}
		if written, ours := s.parseName(strings.TrimPrefix(object.Key, prefix)); ours {
			files = append(files, partition.File{Name: object.Key, Size: object.Size, LastWritten: written})
		}
	}
	return files, nil
}

func (s storedObjects) parseName(name string) (written time.Time, ours bool) {
	name, hasExtension := strings.CutSuffix(name, s.extension)
	timeText, id, _ := strings.Cut(name, "-")
	written, err := time.Parse(nameTime, timeText)
	return written, hasExtension && err == nil && uuid.Validate(id) == nil
}

// Read downloads the whole object first, so that a broken connection is not taken for a damaged object.
func (s storedObjects) Read(ctx context.Context, object partition.File, _ int64, parse func(*io.SectionReader) error) (int64, error) {
	body, err := s.bucket.Open(ctx, object.Name)
	switch code := awserr.Code(err); {
	case code == "NoSuchKey":
		return 0, fs.ErrNotExist
	case code == "InvalidObjectState":
		return 0, fmt.Errorf("%s: %w: it is archived", path.Base(object.Name), partition.ErrUnreadable)
	case err != nil:
		return 0, classify(fmt.Errorf("checking for duplicates: %w", err))
	}
	defer func() { _ = body.Close() }()
	content, err := io.ReadAll(body)
	if err != nil {
		return 0, fmt.Errorf("checking for duplicates: %w", err)
	}
	if err := parse(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); err != nil {
		return 0, fmt.Errorf("%s: %w", path.Base(object.Name), err)
	}
	return int64(len(content)), nil
}

// Finish has nothing to do, since an object appears whole.
func (storedObjects) Finish(context.Context, partition.File, time.Duration) (bool, error) {
	return true, nil
}
