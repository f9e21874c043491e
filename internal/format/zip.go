package format

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	maxZipEntries   = 100_000
	maxZipDirectory = 16 << 20
	zipEntryBytes   = 256 // in memory, besides its name
)

var (
	errZipEntries = errors.New("it has more than the limit of 100,000 entries, or 16 MiB of their names: store it as smaller zips")
	errZipUnsplit = errors.New("it holds several files: set split, so that each document has its own part number")
	errEncrypted  = errors.New("it is encrypted: zip it without a password")
	errWorkbook   = errors.New("it is a spreadsheet or another office document, such as xlsx or ods, which cannot be read: save it as CSV")
)

func zipFault(err error) error { return &DecodeError{string(Zip), explain(err)} }

// unzip reads each file of a zip, or of several that were joined.
func (u *unpacker) unzip(in Input, steps []string, choice Choice) error {
	content, release, err := in.randomAccess()
	if errors.Is(err, errTooLargeToCopy) {
		return zipFault(err)
	} else if err != nil {
		return err
	}
	defer release()
	if in.Ranges != nil {
		u.limit.stored = content.Size()
	}
	stored := &sourceAt{r: content, left: math.MaxInt64}
	switch {
	case isOneZip(stored, content.Size()):
		return u.readZip(io.NewSectionReader(stored, 0, content.Size()), in, steps, choice)
	case stored.err != nil:
		return stored.err
	case u.mode.Kind == "":
		return zipFault(errors.New("it is truncated or damaged, or is several zips, which need split"))
	case in.Ranges != nil: // many small zips would cost several requests each
		return u.unzip(Input{Name: in.Name, Stream: io.NewSectionReader(content, 0, content.Size()), Reserve: in.Reserve}, steps, choice)
	}
	return eachZip(content, func(one *io.SectionReader) error { return u.readZip(one, in, steps, choice) })
}

func (u *unpacker) readZip(content *io.SectionReader, archive Input, steps []string, choice Choice) error {
	stored := &sourceAt{r: content, left: maxZipDirectory}
	files, err := u.listZip(stored, content.Size())
	if stored.err != nil {
		return stored.err
	} else if err != nil {
		return zipFault(err)
	}
	release, err := archive.Reserve.Acquire(maxZipDirectory - int(stored.left) + zipEntryBytes*len(files))
	if err != nil {
		return err
	}
	defer release()
	stored.left = math.MaxInt64
	for i, file := range files {
		name, choice := entryName(file), choice
		if choice.Entry != "" {
			choice.Entry += "/"
		}
		choice.Entry += name
		if len(files) == 1 && path.Ext(name) == "" && csvExtension(archive.Name) != "" {
			name = archive.Name
		}
		entry := &entryReader{file: file}
		content := &stepReader{step: string(Zip), decoder: entry, inputErr: &stored.err, limit: u.limit}
		err := u.unpack(Input{Name: name, Stream: content, Reserve: archive.Reserve}, steps, choice)
		entry.close()
		if fault, ok := errors.AsType[*DecodeError](err); ok && !u.limit.exceeded && u.entries <= maxZipEntries {
			err = u.yield(&Piece{Choice: &choice, Err: &DecodeError{fault.Step, fmt.Errorf("file %d of the zip: %w", i+1, fault.Err)}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listZip returns the entries that hold data, once their directory has been found to be within the limits.
func (u *unpacker) listZip(content io.ReaderAt, size int64) ([]*zip.File, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, err
	}
	if u.entries += len(archive.File); u.entries > maxZipEntries {
		return nil, errZipEntries
	}
	if isOfficeDocument(archive.File) {
		return nil, errWorkbook
	}
	files := slices.DeleteFunc(archive.File, holdsNoData)
	if u.mode.Kind == "" && len(files) > 1 {
		return nil, errZipUnsplit
	}
	left := uint64(u.limit.left()) //nolint:gosec // it is never negative
	for _, file := range files {
		if file.UncompressedSize64 > left { // the library lets no entry give more than it claims
			return nil, u.limit.refusal
		}
		left -= file.UncompressedSize64
	}
	return files, nil
}

func isOfficeDocument(files []*zip.File) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(files, func(file *zip.File) bool { return file.Name == name })
	}
	return has("[Content_Types].xml") || has("mimetype") && has("content.xml")
}

func holdsNoData(file *zip.File) bool {
	name := strings.ReplaceAll(file.Name, `\`, "/")
	return file.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0 || strings.HasSuffix(name, "/") ||
		strings.Contains("/"+name, "/__MACOSX/") || path.Base(name) == ".DS_Store"
}

// entryName reads a name that is not UTF-8 in the format's original character set.
func entryName(file *zip.File) string {
	if utf8.ValidString(file.Name) {
		return file.Name
	}
	name, _ := charmap.CodePage437.NewDecoder().String(file.Name) // which has every byte
	return name
}

// An entryReader opens its file at the first read, so that all of the file's faults are errors of Read.
type entryReader struct {
	file    *zip.File
	content io.ReadCloser
}

func (e *entryReader) Read(p []byte) (n int, err error) {
	const encrypted = 1
	if e.file.Flags&encrypted != 0 {
		return 0, errEncrypted
	}
	if e.content == nil {
		if e.content, err = e.file.Open(); err != nil {
			return 0, truncatedIfEOF(err)
		}
	}
	return e.content.Read(p)
}

func (e *entryReader) close() {
	if e.content != nil {
		_ = e.content.Close() // it is only read
	}
}

// A sourceAt is a [source] with random access. It also bounds the directory, which the library holds in memory.
type sourceAt struct {
	r    *io.SectionReader
	left int64
	err  error
}

func (s *sourceAt) ReadAt(p []byte, offset int64) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	if s.left -= int64(len(p)); s.left < 0 {
		return 0, errZipEntries
	}
	n, err := s.r.ReadAt(p, offset)
	if err != io.EOF {
		s.err = err
	}
	return n, err
}
