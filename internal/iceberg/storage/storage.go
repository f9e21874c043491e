// Package storage reads and writes the files of an Iceberg table, by their locations.
package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object"
)

const (
	callTimeout = 30 * time.Second
	slowestRate = 256 << 10 // bytes per second, by which an upload's deadline grows
	contentType = "application/octet-stream"
)

// Options says where a table's files may be.
type Options struct {
	Bucket func(ctx context.Context, name string) (*object.Bucket, error) // nil refuses s3: locations
	Local  bool                                                           // allows file: locations
}

// A Storage is safe for concurrent use. Each of its calls has a deadline, and [IsPermanent] classifies its errors.
type Storage struct {
	options Options

	mu      sync.Mutex
	buckets map[string]*object.Bucket
}

// A store is an [object.Bucket] or an [object.Disk].
type store interface {
	object.Store
	PutFrom(ctx context.Context, key, contentType string, content *io.SectionReader) error
	Create(ctx context.Context, key, contentType string, content []byte) error
}

// New makes no call.
func New(options Options) *Storage {
	return &Storage{options: options, buckets: map[string]*object.Bucket{}}
}

func (s *Storage) resolve(ctx context.Context, location string) (store, string, error) {
	name, key, err := split(location)
	switch {
	case err != nil:
		return nil, "", Permanent(err)
	case name == "" && s.options.Local:
		return object.Disk{Shared: true}, key, nil
	case name == "":
		return nil, "", Permanent(errors.New("the table names a file on this machine, which only a table in a folder may do: use a table whose files are in S3"))
	case s.options.Bucket == nil:
		return nil, "", Permanent(errors.New("the table names a file in S3, which a table in a folder may not do: name the table with iceberg+s3://"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] == nil {
		bucket, err := s.options.Bucket(ctx, name)
		if err != nil {
			return nil, "", err
		}
		s.buckets[name] = bucket
	}
	return s.buckets[name], key, nil
}

func withUploadTimeout(ctx context.Context, size int64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, callTimeout+time.Duration(size/slowestRate)*time.Second)
}

// Put stores a file durably and atomically. After an error, content may still be being read.
func (s *Storage) Put(ctx context.Context, location string, content *io.SectionReader) error {
	ctx, cancel := withUploadTimeout(ctx, content.Size())
	defer cancel()
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return err
	}
	return store.PutFrom(ctx, key, contentType, content)
}

// PutBytes is like Put.
func (s *Storage) PutBytes(ctx context.Context, location string, content []byte) error {
	return s.Put(ctx, location, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

// Create is like Put, but returns [fs.ErrExist] if there is a file with other content.
// One with the same content counts as created, since a retry after a lost answer finds that.
func (s *Storage) Create(ctx context.Context, location string, content []byte) error {
	ctx, cancel := withUploadTimeout(ctx, int64(len(content)))
	defer cancel()
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return err
	}
	for range retry.Attempts(ctx) {
		// S3 gives this answer while another write of the key is under way, which may yet fail.
		if err = store.Create(ctx, key, contentType, content); awserr.Code(err) != "ConditionalRequestConflict" {
			break
		}
	}
	if err != fs.ErrExist { //nolint:errorlint // A wrapped one is about a folder or a temporary file.
		return err
	}
	switch stored, err := s.ReadAll(ctx, location); {
	case err != nil:
		return err
	case !bytes.Equal(stored, content):
		return fs.ErrExist
	}
	return nil
}

// Remove deletes a file. A missing one is no error.
func (s *Storage) Remove(ctx context.Context, location string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return err
	}
	if err = readError(store.Remove(ctx, key)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
