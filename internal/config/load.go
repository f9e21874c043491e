package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"source-sqs/internal/object"
	"source-sqs/internal/schema"
)

const (
	ciphertext  = "ENC[AES256_GCM,"
	maxMistakes = 100
	maxValues   = 50_000 // each may be a mistake, and describing one is slow
)

var fileParser = sync.OnceValue(schema.NewParser[File])

// A loader reads one configuration, and collects the mistakes that do not stop it from reading on.
type loader struct {
	getenv        func(string) string
	size          int // bytes of files, aliases and variables
	mistakes      Mistakes
	reported      map[string]bool // the paths of values whose mistake the schema need not repeat
	skipped       int             // a catalog's disabled bindings
	skippedStages bool            // one of those may have a stage
}

// Load reads a configuration in JSON or YAML: a [File], or a Flow catalog with one
// capture of SQS. It takes each ${NAME} in a value from getenv, and each ${file:PATH} from that file.
// Its error is [Mistakes], which include the problems that the extra checks find.
func Load(path string, getenv func(string) string, checks ...func(File) schema.Problems) (File, error) {
	l := &loader{getenv: getenv, reported: map[string]bool{}}
	var file File
	root := l.open(path, place{file: path}, "the file")
	if root != nil && isCatalog(root) {
		root = l.fromCatalog(root)
	}
	if root != nil {
		file = l.decode(l.expandShorthands(root), checks)
		file.Disabled, file.DisabledStages = l.skipped, l.skippedStages
	}
	if len(l.mistakes) > 0 {
		return File{}, l.sorted(path)
	}
	return file, nil
}

func (l *loader) report(at place, format string, args ...any) {
	l.mistakes = append(l.mistakes, at.mistake(format, args...)...)
}

// addSize counts more bytes, and reports whether the configuration is still within its limit.
func (l *loader) addSize(bytes int) bool {
	l.size += bytes
	return l.size <= schema.MaxBytes
}

// open returns the object in a file, or nil. A failure to read is reported at from, as being about the subject.
func (l *loader) open(path string, from place, subject string) *node {
	data, err := l.read(path)
	if err != nil {
		l.report(from, "%s cannot be read: %v", subject, err)
		return nil
	}
	if !l.addSize(len(data)) {
		l.report(from, "the configuration is larger than the limit of %d MiB", schema.MaxBytes>>20)
		return nil
	}
	root, mistakes := l.parse(path, data)
	switch {
	case mistakes != nil:
		l.mistakes = append(l.mistakes, mistakes...)
	case root.blank():
		l.report(place{path, 1}, "the file is empty")
	case root.fields == nil:
		l.report(root.place, "the file must be an object with fields, in JSON or YAML")
	default:
		return root
	}
	return nil
}

// read returns a file's bytes, or enough of them to pass the limit. Its error does not repeat the path.
func (l *loader) read(path string) (data []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer func() { _ = f.Close() }()
		data, err = io.ReadAll(io.LimitReader(f, int64(schema.MaxBytes-l.size+1)))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return data, err
}

// relativeTo resolves a path that is written in file.
func relativeTo(file, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// withoutBOM decodes text as its byte order mark says, if it has one.
func withoutBOM(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return string(data)
}

// parse returns a file's tree, which is nil if it has only comments.
func (l *loader) parse(path string, data []byte) (*node, Mistakes) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(withoutBOM(data))
	if i := strings.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError }); i >= 0 {
		return nil, placeOf(path, text, i).mistake("the file is not text in UTF-8: save it as that")
	}
	if i := strings.Index(text, ciphertext); i >= 0 {
		return nil, placeOf(path, text, i).mistake("the file is encrypted by sops: decrypt it first, with sops --decrypt")
	}
	if isJSON(path, strings.TrimSpace(text)) {
		return l.parseJSON(path, text)
	}
	root, mistakes := l.parseYAML(path, text)
	if i := strings.IndexRune(text, '\u00A0'); i >= 0 && (mistakes != nil || root != nil && root.fields == nil) {
		mistakes = append(mistakes, placeOf(path, text, i).mistake("the line has a no-break space, as text from a web page may: type a plain one")...)
	}
	return root, mistakes
}

// isJSON goes by how the text begins, unless the file's name says that invalid JSON may be valid YAML.
func isJSON(path, text string) bool {
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".yaml" || extension == ".yml" {
		return json.Valid([]byte(text))
	}
	return strings.IndexAny(text, "{[/") == 0
}

func placeOf(file, text string, offset int) place {
	return place{file, 1 + strings.Count(text[:offset], "\n")}
}

// expandShorthands rewrites the short and the nested forms of a binding, a sink and a dead-letter queue.
func (l *loader) expandShorthands(root *node) *node {
	delete(root.fields, "$schema") // an editor's
	delete(root.fields, "sops")    // left behind by decryption
	if sink := root.fields["sink"]; sink != nil {
		root.fields["sink"] = expandSink(sink)
	}
	if sinks := root.fields["sinks"]; sinks != nil {
		for i, sink := range sinks.items {
			sinks.items[i] = expandSink(sink)
		}
	}
	if dlq := root.fields["dlq"]; dlq != nil {
		root.fields["dlq"] = dlq.asObject("url")
	}
	if bindings := root.fields["bindings"]; bindings != nil {
		for i, binding := range bindings.items {
			bindings.items[i] = binding.asObject("queueUrl")
		}
	}
	if dlq := root.fields["dlq"]; dlq != nil && dlq.fields["s3"] != nil {
		s3, flat := dlq.fields["s3"], newObject(dlq.place)
		maps.Copy(flat.fields, dlq.fields)
		delete(flat.fields, "s3")
		if s3.fields["bucket"].blank() {
			l.report(s3.place, "dlq.s3 must have a bucket")
		}
		for name, value := range s3.fields {
			l.add(flat, name, value)
		}
		root.fields["dlq"] = flat
	}
	return root
}

// decode checks the tree as JSON, and looks up each problem's line.
func (l *loader) decode(root *node, checks []func(File) schema.Problems) File {
	if root.values() > maxValues {
		l.report(root.place, "the configuration has more than the limit of %d values", maxValues)
		return File{}
	}
	fields, _ := l.plain(root, nil).(map[string]any)
	data, err := json.Marshal(fields)
	if err != nil {
		l.report(root.place, "the configuration has a value that JSON cannot hold")
		return File{}
	}
	file, err := fileParser().Parse(data, checks...)
	problems, _ := errors.AsType[schema.Problems](err)
	// In a File, false cannot be told from left out.
	written, _ := fields["sinks"].([]any)
	if len(written) == 0 {
		written = []any{fields["sink"]}
	}
	for i, sink := range file.AllSinks() {
		if options, _ := written[i].(map[string]any); sink.Address().Kind == object.KindS3 && sink.Format != FormatParquet && options["gzip"] == false {
			problems = append(problems, schema.Problem{Path: append(file.SinkPath(i), "gzip"), Text: "cannot be false, since objects in S3 are always compressed"})
		}
	}
	for _, p := range problems {
		if !l.reported[schema.Nested(p.Path...)] {
			l.report(root.locate(p.Path), "%s", p)
		}
	}
	return file
}

// sorted puts the mistakes in the order of their lines.
func (l *loader) sorted(path string) Mistakes {
	slices.SortFunc(l.mistakes, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text))
	})
	mistakes := slices.Compact(l.mistakes)
	if more := len(mistakes) - maxMistakes; more > 0 {
		return append(mistakes[:maxMistakes], Mistake{place{file: path}, fmt.Sprintf("and %d more", more)})
	}
	return mistakes
}
