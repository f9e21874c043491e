package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"source-sqs/internal/jsonwalk"
)

// A Kind is a format that content can be split by.
type Kind string

// The kinds, as split names them. The empty kind does not split: the whole content is one piece.
const (
	KindAuto       Kind = "auto"
	KindJSON       Kind = "json"
	KindLines      Kind = "lines"
	KindCSV        Kind = "csv"
	KindParquet    Kind = "parquet"
	KindALB        Kind = "alb"
	KindELB        Kind = "elb"
	KindNLB        Kind = "nlb"
	KindS3Access   Kind = "s3-access"
	KindVPCFlow    Kind = "vpc-flow"
	KindCloudFront Kind = "cloudfront"
)

// Kinds lists the values of split that are not paths.
func Kinds() []Kind {
	return []Kind{KindAuto, KindJSON, KindLines, KindCSV, KindParquet, KindALB, KindELB, KindNLB, KindS3Access, KindVPCFlow, KindCloudFront}
}

// A Mode says how to read content, and where to split it.
type Mode struct {
	Kind Kind
	path []string // the keys that lead to the array

	Encoding    encoding.Encoding // nil is UTF-8, or UTF-16 with a byte order mark
	RecordStart *regexp.Regexp    // if set, a piece of KindLines is a run of lines that begins with a match
	CSV         CSVOptions
}

// CSVOptions settle what the content leaves ambiguous. Each is optional.
type CSVOptions struct {
	Delimiter rune
	Columns   []string // for content that has no header
}

var errMode = fmt.Errorf(`must be one of %v, or the path of an array, such as .Records, .orders[].items or ."odd key"`, Kinds())

// ParseMode reads "", a [Kind] or a path such as ".a.b". Its error continues a sentence that starts with the option's name.
func ParseMode(text string) (Mode, error) {
	if kind := Kind(strings.ToLower(text)); kind == "" || slices.Contains(Kinds(), kind) {
		return Mode{Kind: kind}, nil
	}
	path, ok := jsonwalk.ParsePath(text)
	if !ok {
		return Mode{}, errMode
	}
	if last := len(path) - 1; path[last].Kind == jsonwalk.Every { // which is what splitting does anyway
		path = path[:last]
	}
	mode := Mode{Kind: KindJSON}
	for _, step := range path {
		if step.Kind != jsonwalk.ByKey {
			return Mode{}, fmt.Errorf("%w: the path cannot go through another array, with [0] or []", errMode)
		}
		mode.path = append(mode.path, step.Key)
	}
	return mode, nil
}

// Path returns the keys that lead to the array, if the mode has one.
func (m Mode) Path() []string { return m.path }
