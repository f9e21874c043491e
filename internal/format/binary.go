package format

import "bytes"

const sampleSize = 4 << 10

// isBinary reports whether content that starts with sample is plainly not text. A few stray bytes, or
// the run of zeros that a crash leaves in a log, do not make it so.
func isBinary(sample []byte) bool {
	for _, signature := range [...]string{
		"PAR1\x15", "Obj\x01", "PK\x03\x04", "\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "%PDF-1.",
		"\x1f\x8b\x08", "\x28\xb5\x2f\xfd", "\xfd7zXZ", "\xff\x06\x00\x00sNaPpY", "\x04\x22\x4d\x18",
	} {
		if bytes.HasPrefix(sample, []byte(signature)) {
			return true
		}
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
	return controls >= max(16, len(sample)/32)
}
