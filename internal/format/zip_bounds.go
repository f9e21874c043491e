package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
)

// The library reads only one of several zips that were joined, and reports nothing. So their bounds are found here.

const (
	zipEntryMagic     = "PK\x03\x04"
	zipEndMagic       = "PK\x05\x06"
	zip64LocatorMagic = "PK\x06\x07"

	zipEndSize, zip64LocatorSize, zip64EndSize = 22, 20, 56

	zipPadding = "\r\n\x00"
)

// isOneZip reports whether content is one zip, with nothing after it but padding.
func isOneZip(content io.ReaderAt, size int64) bool {
	tail := make([]byte, min(size, 65<<10)) // enough for the longest comment
	from := size - int64(len(tail))
	if n, _ := content.ReadAt(tail, from); n < len(tail) {
		return false
	}
	at := bytes.LastIndex(tail, []byte(zipEndMagic))
	if at < 0 {
		return false
	}
	end, ok := zipEnd(content, 0, from+int64(at))
	return ok && end <= size && len(bytes.Trim(tail[end-from:], zipPadding)) == 0
}

// zipEnd returns the end of the zip that begins at start, if the end record at offset is that zip's.
func zipEnd(content io.ReaderAt, start, offset int64) (end int64, ok bool) {
	var record [zipEndSize]byte
	if n, _ := content.ReadAt(record[:], offset); n < len(record) {
		return 0, false
	}
	order := binary.LittleEndian
	end = offset + zipEndSize + int64(order.Uint16(record[20:]))
	if directorySize, directoryAt := int64(order.Uint32(record[12:])), int64(order.Uint32(record[16:])); start+directoryAt+directorySize == offset {
		return end, true
	}
	var locator [zip64LocatorSize]byte
	end64At := offset - zip64LocatorSize - zip64EndSize - start
	if end64At < 0 {
		return 0, false
	}
	n, _ := content.ReadAt(locator[:], offset-zip64LocatorSize)
	return end, n == len(locator) && hasPrefix(locator[:], zip64LocatorMagic) && order.Uint64(locator[8:]) == uint64(end64At)
}

// eachZip visits zips that follow one another, with or without line breaks between them.
func eachZip(content *io.SectionReader, visit func(*io.SectionReader) error) error {
	input := bufio.NewReader(io.NewSectionReader(content, 0, content.Size()))
	magic := binary.BigEndian.Uint32([]byte(zipEndMagic))
	var start int64
	var last uint32 // four bytes
	for at := range content.Size() {
		b, err := input.ReadByte()
		if err != nil {
			return err
		}
		if at == start && (b == 0 || isLineBreak(b)) {
			start++
		}
		if last = last<<8 | uint32(b); last != magic || at < start {
			continue
		}
		if end, ok := zipEnd(content, start, at+1-int64(len(zipEndMagic))); ok {
			if err := visit(io.NewSectionReader(content, start, end-start)); err != nil {
				return err
			}
			start = end
		}
	}
	if start != content.Size() {
		return zipFault(zip.ErrFormat)
	}
	return nil
}
