package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	littleEndianMark = "\xff\xfe"
	bigEndianMark    = "\xfe\xff"

	replacement = "\ufffd"
	notText     = "\xff\xff\xff" // as long as replacement, and never valid UTF-8
)

// ParseEncoding finds a character set by its name on the web, or else at IANA. So latin1 is read as windows-1252,
// which differs only in having the euro and curly quotes in place of unused controls.
func ParseEncoding(name string) (encoding.Encoding, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "ascii", "us-ascii": // which on the web is windows-1252 too
		return ianaindex.IANA.Encoding("us-ascii")
	case "cp932":
		name = "shift_jis"
	case "cp936":
		name = "gbk"
	case "cp949":
		name = "euc-kr"
	}
	spellings := []string{name, strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(name, "-", ""), strings.Replace(name, "utf", "utf-", 1)}
	for _, find := range []func(string) (encoding.Encoding, error){htmlindex.Get, ianaindex.IANA.Encoding} {
		for _, spelling := range spellings {
			if found, err := find(spelling); err == nil && found != nil && found != encoding.Replacement {
				return found, nil
			}
		}
	}
	return nil, errors.New("unknown character set")
}

// asUTF8 converts text from the character set of its byte order mark, or else from the named one, which may be nil.
// What is not valid there comes out as invalid UTF-8, so that only its own piece is rejected.
func asUTF8(r io.Reader, named encoding.Encoding) io.Reader {
	text := bufio.NewReaderSize(&source{r: r}, sampleSize)
	sample, _ := text.Peek(sampleSize) // an error recurs at the next read
	mark := ""
	switch {
	case hasPrefix(sample, byteOrderMark):
		mark, named = byteOrderMark, nil
	case hasPrefix(sample, littleEndianMark):
		mark, named = littleEndianMark, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case hasPrefix(sample, bigEndianMark):
		mark, named = bigEndianMark, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case named == unicode.UTF8, named != nil && contradicts(sample, named):
		named = nil
	}
	_, _ = text.Discard(len(mark)) // cannot fail after Peek
	if named == nil {
		return text
	}
	genuine, _ := named.NewEncoder().Bytes([]byte(replacement)) // most character sets do not have it
	return transform.NewReader(text, &strictDecoder{Transformer: named.NewDecoder(), genuine: genuine})
}

// contradicts reports whether the sample is plainly something else, which converting it would hide from [isBinary].
func contradicts(sample []byte, named encoding.Encoding) bool {
	if format, _ := binaryFormat(sample); format != "" {
		return true
	}
	name, _ := htmlindex.Name(named)
	seen := unmarkedUTF16(sample)
	return strings.HasPrefix(name, "utf-16") && seen != "" && seen != name
}

// A strictDecoder gives notText where the library substitutes U+FFFD.
type strictDecoder struct {
	transform.Transformer
	genuine []byte // U+FFFD itself, in a character set that has it; their decoders keep no state
}

func (d *strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	for text := dst[:nDst]; ; {
		at := bytes.Index(text, []byte(replacement))
		if at < 0 {
			return nDst, nSrc, err
		}
		end, genuine := at+len(replacement), false
		if len(d.genuine) > 0 {
			// Decoding again, into just enough room, shows which bytes gave the character.
			_, before, _ := d.Transformer.Transform(text[:at], src, atEOF)
			_, size, _ := d.Transformer.Transform(text[at:end], src[before:], atEOF)
			genuine, src = bytes.Equal(src[before:before+size], d.genuine), src[before+size:]
		}
		if !genuine {
			copy(text[at:], notText)
		}
		text = text[end:]
	}
}
