package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// A sealed file has a fingerprint of each row and then a seal, just before its footer, where readers pass over them.
// Unlike those of [Encoder.Finish], they can be read and checked without the rest of the file.

const sealMagic = "SQSROWS1"

type seal struct {
	Rows            int64
	FingerprintsSum uint32
	FileSum         uint32 // of all but the fingerprints and the seal
	Magic           [len(sealMagic)]byte
}

var errNotSealed = errors.New("the Parquet file is damaged, or another program wrote it")

// A checksum is the CRC-32 of what is written to it.
type checksum uint32

func (c *checksum) Write(p []byte) (int, error) {
	*c = checksum(crc32.Update(uint32(*c), crc32.IEEETable, p))
	return len(p), nil
}

// A sealer passes on what the library writes, until it is told to hold back the end of the file.
type sealer struct {
	file io.Writer
	sum  checksum
	size int64
	end  *bytes.Buffer
}

func (s *sealer) Write(p []byte) (int, error) {
	_, _ = s.sum.Write(p)
	if s.size += int64(len(p)); s.end != nil {
		return s.end.Write(p)
	}
	return s.file.Write(p)
}

// Seal finishes the file, with a fingerprint for each of its rows.
func (w *Writer) Seal(fingerprints io.Reader) (Summary, error) {
	if err := w.file.Flush(); err != nil {
		return Summary{}, err
	}
	w.output.end = new(bytes.Buffer)
	if err := w.file.Close(); err != nil {
		return Summary{}, err
	}
	end, file := w.output.end.Bytes(), w.output.file
	footer := footerOffset(int64(len(end)), end[len(end)-tailBytes:])
	if _, err := file.Write(end[:footer]); err != nil {
		return Summary{}, err
	}
	var sum checksum
	added, err := io.Copy(io.MultiWriter(file, &sum), fingerprints)
	if err != nil {
		return Summary{}, err
	}
	summary, err := w.summarize()
	if err != nil {
		return Summary{}, err
	}
	if added != summary.Rows*FingerprintBytes {
		return Summary{}, errors.New("the Parquet file does not have one row for each fingerprint")
	}
	s := seal{summary.Rows, uint32(sum), uint32(w.output.sum), [len(sealMagic)]byte([]byte(sealMagic))}
	if err := binary.Write(file, binary.LittleEndian, s); err != nil {
		return Summary{}, err
	}
	summary.Size = w.output.size + added + int64(binary.Size(s))
	_, err = file.Write(end[footer:])
	return summary, err
}

// A sealedFile is where the parts of a file are.
type sealedFile struct {
	seal
	before, fingerprints, footer *io.SectionReader
}

func findSeal(file io.ReaderAt, size int64) (f sealedFile, err error) {
	section := func(from, to int64) *io.SectionReader { return io.NewSectionReader(file, from, to-from) }
	if size < tailBytes {
		return f, errNotSealed
	}
	tail := make([]byte, tailBytes)
	if _, err := io.ReadFull(section(size-tailBytes, size), tail); err != nil {
		return f, err
	}
	footer := footerOffset(size, tail)
	start := footer - int64(binary.Size(f.seal))
	if start < 0 {
		return f, errNotSealed
	}
	if err := binary.Read(section(start, footer), binary.LittleEndian, &f.seal); err != nil {
		return f, err
	}
	if string(f.Magic[:]) != sealMagic || f.Rows < 0 || f.Rows > start/FingerprintBytes {
		return f, errNotSealed
	}
	first := start - f.Rows*FingerprintBytes
	f.before, f.fingerprints, f.footer = section(0, first), section(first, start), section(footer, size)
	return f, nil
}

// verify reads parts of a file from their start, and leaves their positions alone.
func verify(want uint32, parts ...*io.SectionReader) error {
	var sum checksum
	for _, part := range parts {
		if _, err := io.Copy(&sum, io.NewSectionReader(part.Outer())); err != nil {
			return err
		}
	}
	if uint32(sum) != want {
		return errNotSealed
	}
	return nil
}

// ReadSealed yields the fingerprints that [Writer.Seal] added. They count only if it then reports that they were whole.
func ReadSealed(file io.ReaderAt, size int64, yield func([FingerprintBytes]byte)) (whole bool, err error) {
	sealed, err := findSeal(file, size)
	if errors.Is(err, errNotSealed) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var sum checksum
	block := make([]byte, min(sealed.Rows, 1<<14)*FingerprintBytes)
	for left := sealed.fingerprints.Size(); left > 0; left -= int64(len(block)) {
		block = block[:min(left, int64(len(block)))]
		if _, err := io.ReadFull(io.TeeReader(sealed.fingerprints, &sum), block); err != nil {
			return false, err
		}
		for at := 0; at < len(block); at += FingerprintBytes {
			yield([FingerprintBytes]byte(block[at:]))
		}
	}
	return uint32(sum) == sealed.FingerprintsSum, nil
}
