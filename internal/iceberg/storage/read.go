package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/object"
)

const (
	blockSize  = 1 << 20 // how much of an object one request fetches
	keptBlocks = 4
)

// A File is safe for concurrent reads.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// ReadAll returns a file's content, or [fs.ErrNotExist].
func (s *Storage) ReadAll(ctx context.Context, location string) ([]byte, error) {
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return nil, err
	}
	bucket, ok := store.(*object.Bucket)
	if !ok {
		content, err := os.ReadFile(key)
		return content, readError(err)
	}
	stream, err := bucket.Stream(ctx, object.StreamRequest{Key: key})
	if err != nil {
		return nil, readError(err)
	}
	defer stream.Close()
	var content bytes.Buffer
	content.Grow(int(min(max(stream.Remaining(), 0), keptBlocks*blockSize)) + bytes.MinRead)
	_, err = content.ReadFrom(stream)
	return content.Bytes(), err
}

// ReadStart returns up to n bytes from the start of a file, or [fs.ErrNotExist].
func (s *Storage) ReadStart(ctx context.Context, location string, n int64) ([]byte, error) {
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return nil, err
	}
	bucket, ok := store.(*object.Bucket)
	if !ok {
		file, err := openLocal(key)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		start, err := io.ReadAll(io.NewSectionReader(file, 0, n))
		return start, readError(err)
	}
	stream, err := bucket.Stream(ctx, object.StreamRequest{Key: key, Length: n})
	if awserr.Code(err) == "InvalidRange" { // the object is empty
		return nil, nil
	} else if err != nil {
		return nil, readError(err)
	}
	defer stream.Close()
	return io.ReadAll(io.LimitReader(stream, n))
}

// Open returns a file whose reads last as long as ctx, or [fs.ErrNotExist]. A large object is fetched in
// parts, so only a read finds it missing. If its size is unknown, pass zero, and it is fetched whole.
func (s *Storage) Open(ctx context.Context, location string, size int64) (File, error) {
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return nil, err
	}
	bucket, ok := store.(*object.Bucket)
	switch {
	case !ok:
		return openLocal(key)
	case size > blockSize:
		return &remoteFile{ctx: ctx, bucket: bucket, key: key, size: size}, nil
	}
	content, err := s.ReadAll(ctx, location)
	if err != nil {
		return nil, err
	}
	return memoryFile{bytes.NewReader(content)}, nil
}

// IsRemote reports whether reading a file again would fetch it again.
func IsRemote(f File) bool {
	_, remote := f.(*remoteFile)
	return remote
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

type localFile struct {
	*io.SectionReader
	io.Closer
}

func openLocal(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(err)
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close() // it was only read
		return nil, readError(err)
	}
	return localFile{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// A remoteFile reads an object in blocks, and keeps those that it used last.
type remoteFile struct {
	ctx    context.Context
	bucket *object.Bucket
	key    string
	size   int64

	mu     sync.Mutex
	blocks []block // the most recently used is last
}

type block struct {
	offset  int64
	content []byte
}

func (f *remoteFile) Size() int64 { return f.size }

func (f *remoteFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.blocks = nil
	return nil
}

func (f *remoteFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.size {
			return n, io.EOF
		}
		b, err := f.blockAt(at)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], b.content[at-b.offset:])
	}
	return n, nil
}

func (f *remoteFile) blockAt(offset int64) (block, error) {
	for i, b := range f.blocks {
		if b.offset <= offset && offset < b.offset+int64(len(b.content)) {
			f.blocks = append(slices.Delete(f.blocks, i, i+1), b)
			return b, nil
		}
	}
	b := block{offset: min(offset, f.size-blockSize)} // so that a footer comes with its length
	if len(f.blocks) < keptBlocks {
		b.content = make([]byte, blockSize)
	} else {
		b.content = f.blocks[0].content
		f.blocks = slices.Delete(f.blocks, 0, 1)
	}
	stream, err := f.bucket.Stream(f.ctx, object.StreamRequest{Key: f.key, Offset: b.offset, Length: blockSize})
	if err != nil {
		return block{}, readError(err)
	}
	defer stream.Close()
	if _, err = io.ReadFull(stream, b.content); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return block{}, err
	}
	f.blocks = append(f.blocks, b)
	return b, nil
}
