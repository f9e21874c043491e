package sink

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"source-sqs/internal/logging"
)

const (
	maxExcerpt = 300 // characters
	maxScanned = 2000

	// minFragment is the shortest word that is also looked for inside longer ones, since a server may cut what it quotes.
	minFragment = 4
	// Longer words are likely to be encoded content: the first if it mixes letters and digits, the second in any case.
	maxCodeLength, maxWordLength = 12, 40

	omitted = "[...]"
)

var (
	// word also matches a percent escape with what follows it, and a run of base64.
	word       = regexp.MustCompile(`[A-Za-z0-9+/]{24,}|%[[:xdigit:]]{2}[[:alnum:]]*|[^[:punct:][:cntrl:] ]+`)
	jsonEscape = regexp.MustCompile(`\\+(?:u[[:xdigit:]]{4}|[nrtbf])`)
	omissions  = regexp.MustCompile(`\[\.\.\.\](?:[[:punct:]\s]*?\[\.\.\.\])+`)

	// ownMetadata is the start of _meta, in which nothing comes from the sender.
	ownMetadata = regexp.MustCompile(`"_meta":\{"queueUrl":"[^"]*",(?:"queueName":"[^"]*",)?"messageId":"[^"]*","sentTimestamp":"[^"]*","approximateReceiveCount":\d+`)
)

// Excerpt makes a destination's answer safe to log: one short, printable line
// without any word that occurs in the documents that were sent. Comparing words
// finds a quotation however the server escaped, reformatted or shortened it.
func Excerpt(answer string, documents []byte) string {
	text := fmt.Sprintf("%.*s", maxScanned, answer)
	if text != "" && len(documents) > 0 {
		contents := bytes.ToLower(unescape(ownMetadata.ReplaceAllLiteral(documents, nil)))
		text = word.ReplaceAllStringFunc(string(unescape([]byte(text))), func(w string) string {
			if looksEncoded(w) || occursIn(contents, w) {
				return omitted
			}
			return w
		})
		text = omissions.ReplaceAllLiteralString(text, omitted)
	}
	return logging.Printable(fmt.Sprintf("%.*s", maxExcerpt, strings.Join(strings.Fields(text), " ")))
}

// unescape undoes the JSON escapes that would otherwise run into a word, however often they were escaped again.
func unescape(text []byte) []byte {
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		code, err := strconv.ParseUint(string(bytes.TrimLeft(escape, `\`)[1:]), 16, 16)
		if err != nil {
			return []byte(" ")
		}
		return utf8.AppendRune(nil, rune(code))
	})
}

func looksEncoded(w string) bool {
	return len(w) > maxWordLength || strings.ContainsAny(w, "%+/") || strings.ContainsRune(w, utf8.RuneError) ||
		len(w) > maxCodeLength && strings.ContainsFunc(w, unicode.IsDigit)
}

// occursIn reports whether the word w occurs in contents, which must be in lower case.
func occursIn(contents []byte, w string) bool {
	wanted := []byte(strings.ToLower(w))
	if len(wanted) >= minFragment {
		return bytes.Contains(contents, wanted)
	}
	inWord := func(i int) bool {
		return i >= 0 && i < len(contents) && ('a' <= contents[i] && contents[i] <= 'z' || '0' <= contents[i] && contents[i] <= '9')
	}
	for from := 0; ; from++ {
		i := bytes.Index(contents[from:], wanted)
		if i < 0 {
			return false
		}
		if from += i; !inWord(from-1) && !inWord(from+len(wanted)) {
			return true
		}
	}
}
