package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"source-sqs/internal/fieldname"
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
	Kind      Kind
	path      arrayPath
	exactPath bool // it is known not to be mistyped
	// Masked, if set, reports whether a mask covers a field. KindAuto does not split such a field, so the mask still finds it,
	// and CSV's columns do not rename one.
	Masked func(name string) bool
	// Unchecked allows pieces that are Unchecked, which saves time for a caller that parses each piece anyway.
	Unchecked bool

	Encoding    encoding.Encoding // nil is UTF-8, or UTF-16 with a byte order mark
	RecordStart *regexp.Regexp    // if set, a piece of KindLines is a run of lines that begins with a match
	CSV         CSVOptions
}

// CSVOptions settle what the content leaves ambiguous. Each is optional.
type CSVOptions struct {
	Delimiter rune
	Columns   []string // the names of the fields, with or without a header
}

var errMode = fmt.Errorf(`must be one of %v, or the path of an array, such as .Records, .orders[].items or ."odd key"`, Kinds())

// ParseMode reads "", a [Kind] or a path such as ".a.b". Its error continues a sentence that starts with the option's name.
func ParseMode(text string) (Mode, error) {
	if kind := Kind(strings.ToLower(text)); kind == "" || slices.Contains(Kinds(), kind) {
		return Mode{Kind: kind}, nil
	}
	if csvExtension("."+text) == strings.ToLower(text) {
		return Mode{}, fmt.Errorf("is %s, which csv covers: write csv, which finds tabs and other delimiters", text)
	}
	text, exact := strings.CutSuffix(text, fieldname.ExactMark)
	path, ok := jsonwalk.ParsePath(text)
	if !ok {
		return Mode{}, errMode
	}
	if last := len(path) - 1; path[last].Kind == jsonwalk.Every { // which is what splitting does anyway
		path = path[:last]
	}
	mode := Mode{Kind: KindJSON, exactPath: exact}
	if len(path) == 0 {
		return mode, nil
	}
	var keys []string
	for _, step := range path {
		switch step.Kind {
		case jsonwalk.ByKey:
			keys = append(keys, step.Key)
		case jsonwalk.Every:
			mode.path, keys = append(mode.path, keys), nil
		case jsonwalk.ByIndex:
			return Mode{}, fmt.Errorf("%w: the path cannot choose one element, so write [] in place of an index", errMode)
		}
	}
	mode.path = append(mode.path, keys)
	return mode, nil
}

// Path returns the keys that lead to the innermost array, if the mode has one.
func (m Mode) Path() []string { return slices.Concat(m.path...) }
