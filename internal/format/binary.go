package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const sampleSize = 4 << 10

// isBinary reports whether content that starts with sample is plainly not text. A few stray bytes, or
// the run of zeros that a crash leaves in a log, do not make it so.
func isBinary(sample []byte) bool {
	if name, _ := binaryFormat(sample); name != "" {
		return true
	}
	if bytes.IndexByte(sample, 0) < 0 {
		return false
	}
	controls := 0
	for i, b := range sample[1:] {
		if b < ' ' && !isSpace(b) && b != sample[i] {
			controls++
		}
	}
	return controls >= max(16, len(sample)/32) || unmarkedUTF16(sample) != ""
}

// explainBinary says what binary content is, and what to do about it.
func explainBinary(sample []byte) error {
	if name, advice := binaryFormat(sample); name != "" {
		return fmt.Errorf("the content is binary (%s), not text or JSON: %s", name, advice)
	}
	if name := unmarkedUTF16(sample); name != "" {
		return fmt.Errorf("the content is binary, or UTF-16 with no byte order mark: set encoding to %s", name)
	}
	return errors.New("the content is binary, not text or JSON: if it is UTF-16 with no byte order mark, set encoding")
}

// binaryFormat names a format that has a signature, or returns "".
func binaryFormat(sample []byte) (name, advice string) {
	const (
		recompress = "compress it with gzip, zstd or zip instead"
		convert    = "write it as Parquet, JSON or CSV instead"
		exclude    = "keep such files out of the queue, with a prefix or suffix in the bucket's notification"
	)
	for _, known := range [...]struct{ signature, name, advice string }{
		{"PAR1\x15", "Parquet", "set split to parquet or auto"},
		{"\x1f\x8b\x08", "gzip", "add gzip to decode"},
		{"\x28\xb5\x2f\xfd", "zstd", "add zstd to decode"},
		{zipEntryMagic, "zip", "add zip to decode"},
		{snappyFramedMagic, "Snappy", "add snappy to decode"},
		{snappyJavaMagic, "Snappy", "add snappy to decode"},
		{"\xfd7zXZ", "xz", recompress},
		{"\x04\x22\x4d\x18", "lz4", recompress},
		{"\x89LZO\x00", "lzo", recompress},
		{"7z\xbc\xaf\x27\x1c", "7z", recompress},
		{"Rar!\x1a\x07", "rar", recompress},
		{"Obj\x01", "Avro", convert},
		{"\xd0\xcf\x11\xe0", "xls or another Office document", "save it as CSV, with no password"},
		{"\x89PNG", "PNG", exclude},
		{"\xff\xd8\xff", "JPEG", exclude},
		{"GIF87a", "GIF", exclude},
		{"GIF89a", "GIF", exclude},
		{"%PDF-1.", "PDF", exclude},
	} {
		if hasPrefix(sample, known.signature) {
			return known.name, known.advice
		}
	}
	const tarMagicAt = 257
	switch tar := sample[min(len(sample), tarMagicAt):]; {
	case hasPrefix(tar, "ustar\x00"), hasPrefix(tar, "ustar  \x00"):
		return "tar", "store its files as separate objects, or in a zip"
	case hasPrefix(sample, "ORC") && slices.Contains(sample[:min(len(sample), 32)], 0):
		return "ORC", convert
	case isBzip2(sample):
		return "bzip2", "add bzip2 to decode"
	}
	return "", ""
}

// unmarkedUTF16 names the encoding of a sample in which exactly every other byte is zero, or returns "".
func unmarkedUTF16(sample []byte) string {
	if len(sample) < 4 {
		return ""
	}
	name, zeros := "utf-16le", 1
	if sample[0] == 0 {
		name, zeros = "utf-16be", 0
	}
	for i, b := range sample[:min(len(sample), 64)] {
		if (b == 0) != (i%2 == zeros) {
			return ""
		}
	}
	return name
}

// hasControls reports whether sample has a control character other than white space, or the escape of a colour.
func hasControls(sample []byte) bool {
	return slices.ContainsFunc(sample, func(b byte) bool { return b < ' ' && !isSpace(b) && b != '\x1b' })
}
