package template

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Style is the rules of one kind of name.
type Style int

// Folder and Key escape values as Hive does. Indexes and topics have no
// escapes, so a value that they forbid is simplified and given a hash.
const (
	Folder Style = iota // a path on the local disk
	Key                 // the prefix of an S3 key
	Index               // an OpenSearch index
	Topic               // a Kafka topic
)

const (
	hiveMissing = "__HIVE_DEFAULT_PARTITION__"
	hiveEscaped = `"#%'*/:=?\{[]^`
	// windowsEscaped is what Hive also escapes on Windows.
	windowsEscaped = " <>|"

	// copyingSuffix ends a name that Spark skips, as it does one that begins with a dot or an underscore.
	copyingSuffix = "._COPYING_"

	// nameMissing is for indexes, topics and the start of a folder's name, where an underscore will not do.
	nameMissing    = "no-value"
	indexForbidden = `"*\<|,>/?#:`
	// indexForbiddenFirst includes the dot, which begins the names of system indexes.
	indexForbiddenFirst = "_-+."
)

// hashSuffix matches what withHash adds. A value that already ends so is hashed too, or it could pass for another.
var hashSuffix = regexp.MustCompile(`--[0-9a-f]{12}$`)

// limits returns the most bytes in a name, and between two slashes.
func (s Style) limits() (whole, segment int) {
	switch s {
	case Folder:
		return 3800, 255 // leaves room for a file's name, within PATH_MAX
	case Key:
		return 800, 800 // leaves room for an object's name, within 1,024
	case Index:
		return 255, 255
	default:
		return 249, 249
	}
}

func (s Style) isPath() bool { return s == Folder || s == Key }

// startsSegment reports whether what follows before begins the name, or a folder in it.
func (s Style) startsSegment(before string) bool {
	if before == "" {
		return true
	}
	last := before[len(before)-1]
	return s == Key && last == '/' || s == Folder && os.IsPathSeparator(last)
}

// encode returns a value as it appears in a name, in at most limit bytes. first is set if it begins a segment.
func (s Style) encode(value string, limit int, first bool) string {
	isPath := s.isPath()
	switch {
	case value == "" && isPath && !first:
		return hiveMissing
	case value == "":
		return nameMissing
	}

	text := value[:min(len(value), limit+utf8.UTFMax)] // the rest would be cut anyway
	if isPath {
		text = s.escape(text, first)
	} else {
		text = s.simplify(text, first)
	}
	ambiguous := !isPath && (text != value || value == nameMissing)
	if ambiguous || len(text) > limit || strings.Contains(text, "--") && hashSuffix.MatchString(text) {
		return withHash(text, value, limit)
	}
	return text
}

// escape writes as %XX what Hive does, what would hide a folder from Spark or pass for a missing value, and bytes that are not UTF-8.
func (s Style) escape(value string, first bool) string {
	var text strings.Builder
	for i := 0; i < len(value); {
		r, size := utf8.DecodeRuneInString(value[i:])
		if unicode.IsControl(r) || r == utf8.RuneError && size == 1 || strings.ContainsRune(hiveEscaped, r) ||
			i == 0 && (r == '.' || value == hiveMissing || first && (r == '_' || value == nameMissing)) ||
			value[i:] == "_" && strings.HasSuffix("."+value, copyingSuffix) ||
			s == Folder && runtime.GOOS == "windows" && (strings.ContainsRune(windowsEscaped, r) || value[i:] == ".") {
			for _, b := range []byte(value[i : i+size]) {
				fmt.Fprintf(&text, "%%%02X", b)
			}
		} else {
			text.WriteString(value[i : i+size])
		}
		i += size
	}
	return text.String()
}

// simplify replaces what an index or a topic may not have.
func (s Style) simplify(value string, first bool) string {
	text := strings.Map(func(r rune) rune {
		switch {
		case s == Index && unicode.IsGraphic(r) && !unicode.IsSpace(r) && !strings.ContainsRune(indexForbidden, r):
			return unicode.ToLower(r)
		case s == Topic && r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)):
			return r
		}
		return '_'
	}, value)
	// Kafka's own topics begin with two underscores.
	if first && (s == Index && strings.ContainsAny(text[:1], indexForbiddenFirst) || text == "." || text == ".." || strings.HasPrefix(text, "__")) {
		return "x" + text
	}
	return text
}

// withHash ends text with a hash of the value, and cuts it to fit without splitting a character or an escape.
func withHash(text, value string, limit int) string {
	sum := sha256.Sum256([]byte(value))
	suffix := fmt.Sprintf("--%x", sum[:6])
	if end := limit - len(suffix); len(text) > end {
		if i := strings.LastIndexByte(text[:end], '%'); i >= end-2 {
			end = i
		}
		text = strings.ToValidUTF8(text[:end], "")
	}
	return text + suffix
}
