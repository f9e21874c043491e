package parquet

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"
)

// Rows without their documents cannot be told apart: two messages may give the same one. Such a file therefore has a
// fingerprint of each document, and then a checksum, just before its footer. No offset points there, so readers pass over
// them, whereas every query would have to read them in the footer. The checksum covers the columns option and the rest of
// the file, so the fingerprints count only while the file holds the rows that this schema makes of those documents.

const (
	// FingerprintBytes is the size of a fingerprint.
	FingerprintBytes = 16
	// tailBytes follow the footer: its length, and "PAR1".
	tailBytes = 8
)

// addFingerprints adds one fingerprint for each row to a complete file.
func (s *Schema) addFingerprints(file *blocks, fingerprints []byte) error {
	tail := make([]byte, tailBytes)
	if _, err := file.ReadAt(tail, file.size-tailBytes); err != nil {
		return err
	}
	offset := footerOffset(file.size, tail)
	footer := make([]byte, file.size-offset)
	if _, err := file.ReadAt(footer, offset); err != nil {
		return err
	}
	file.size = offset
	_, _ = file.Write(fingerprints) // blocks take everything
	sum := sha256.New()
	if _, err := io.Copy(sum, io.MultiReader(bytes.NewReader(s.declaration), io.NewSectionReader(file, 0, file.size), bytes.NewReader(footer))); err != nil {
		return err
	}
	_, err := file.Write(append(sum.Sum(nil), footer...))
	return err
}

// ReadFingerprints returns what [Encoder.Finish] added, or nothing if the file has other columns or was changed.
func (s *Schema) ReadFingerprints(file io.ReaderAt, size int64) (fingerprints []byte, err error) {
	err = readFile(file, size, func(opened *parquet.File) error {
		section := func(from, to int64) io.Reader { return io.NewSectionReader(file, from, to-from) }
		tail := make([]byte, tailBytes)
		if _, err := io.ReadFull(section(size-tailBytes, size), tail); err != nil {
			return err
		}
		footer := footerOffset(size, tail)
		checksum, rows := footer-sha256.Size, opened.NumRows()
		if !s.hasSameColumns(opened.Schema()) || rows <= 0 || rows > checksum/FingerprintBytes {
			return nil
		}
		sum := sha256.New()
		if _, err := io.Copy(sum, io.MultiReader(bytes.NewReader(s.declaration), section(0, checksum), section(footer, size))); err != nil {
			return err
		}
		added, err := io.ReadAll(section(checksum-rows*FingerprintBytes, footer))
		if before, intact := bytes.CutSuffix(added, sum.Sum(nil)); intact {
			fingerprints = before
		}
		return err
	})
	return fingerprints, err
}

func footerOffset(size int64, tail []byte) int64 {
	return size - tailBytes - int64(binary.LittleEndian.Uint32(tail))
}
