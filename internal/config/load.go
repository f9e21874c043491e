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

	filesRead  int // how many ${file:PATH} have been filled in
	fileFields []fileField
	rereading  bool // only regular files are opened, since a pipe has been emptied and may block
}

// Load reads a configuration in JSON or YAML: a [File], or a Flow catalog with one
// capture of SQS. It takes each ${NAME} in a value from getenv, and each ${file:PATH} from that file.
// Its error is [Mistakes], which include the problems that the extra checks find.
func Load(path string, getenv func(string) string, checks ...func(File) schema.Problems) (File, error) {
	l := &loader{getenv: getenv, reported: map[string]bool{}}
	var file File
	root := l.open(path, schema.Place{File: path}, "the file")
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
	l.keepSecretFiles(&file)
	return file, nil
}

func (l *loader) report(at schema.Place, format string, args ...any) {
	l.mistakes = append(l.mistakes, mistake(at, format, args...)...)
}

// add gives an object a field, without the suffix that marks it for sops and remains after decryption.
func (l *loader) add(object *schema.Node, name string, value *schema.Node) {
	name = strings.TrimSuffix(name, "_sops")
	if first, repeated := object.Fields[name]; repeated {
		l.report(value.Place, "%s is also given on line %d: keep one", schema.Path{name}, first.Line)
		return
	}
	object.Fields[name] = value
}

// addSize counts more bytes, and reports whether the configuration is still within its limit.
func (l *loader) addSize(bytes int) bool {
	l.size += bytes
	return l.size <= schema.MaxBytes
}

// open returns the object in a file, or nil. A failure to read is reported at from, as being about the subject.
func (l *loader) open(path string, from schema.Place, subject string) *schema.Node {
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
	case root.Blank():
		l.report(schema.Place{File: path, Line: 1}, "the file is empty")
	case root.Fields == nil:
		l.report(root.Place, "the file must be an object with fields, in JSON or YAML")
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
func (l *loader) parse(path string, data []byte) (*schema.Node, Mistakes) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(withoutBOM(data))
	if i := strings.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError }); i >= 0 {
		return nil, mistake(placeOf(path, text, i), "the file is not text in UTF-8: save it as that")
	}
	if i := strings.Index(text, ciphertext); i >= 0 {
		return nil, mistake(placeOf(path, text, i), "the file is encrypted by sops: decrypt it first, with sops --decrypt")
	}
	if isJSON(path, strings.TrimSpace(text)) {
		return l.parseJSON(path, text)
	}
	root, mistakes := l.parseYAML(path, text)
	if i := strings.IndexRune(text, '\u00A0'); i >= 0 && (mistakes != nil || root != nil && root.Fields == nil) {
		mistakes = append(mistakes, mistake(placeOf(path, text, i), "the line has a no-break space, as text from a web page may: type a plain one")...)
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

func placeOf(file, text string, offset int) schema.Place {
	return schema.Place{File: file, Line: 1 + strings.Count(text[:offset], "\n")}
}

// expandShorthands rewrites the short and the nested forms of a binding, a sink and a dead-letter store.
func (l *loader) expandShorthands(root *schema.Node) *schema.Node {
	delete(root.Fields, "$schema") // an editor's
	delete(root.Fields, "sops")    // left behind by decryption
	if sink := root.Fields["sink"]; sink != nil {
		root.Fields["sink"] = expandSink(sink)
	}
	if sinks := root.Fields["sinks"]; sinks != nil {
		for i, sink := range sinks.Items {
			sinks.Items[i] = expandSink(sink)
		}
	}
	if dlq := root.Fields["dlq"]; dlq != nil {
		root.Fields["dlq"] = dlq.AsObject("url")
	}
	if bindings := root.Fields["bindings"]; bindings != nil {
		for i, binding := range bindings.Items {
			bindings.Items[i] = binding.AsObject("queueUrl")
		}
	}
	if dlq := root.Fields["dlq"]; dlq != nil && dlq.Fields["s3"] != nil {
		s3, flat := dlq.Fields["s3"], schema.NewObject(dlq.Place)
		maps.Copy(flat.Fields, dlq.Fields)
		delete(flat.Fields, "s3")
		if s3.Fields["bucket"].Blank() {
			l.report(s3.Place, "dlq.s3 must have a bucket")
		}
		for name, value := range s3.Fields {
			l.add(flat, name, value)
		}
		root.Fields["dlq"] = flat
	}
	return root
}

// decode checks the tree against the schema, and looks up each problem's line.
func (l *loader) decode(root *schema.Node, checks []func(File) schema.Problems) File {
	if root.Count() > maxValues {
		l.report(root.Place, "the configuration has more than the limit of %d values", maxValues)
		return File{}
	}
	tree, limit := root.Plain(nil, l.scalar)
	if limit != nil {
		l.report(root.Locate(limit[0].Path), "%s", limit[0])
		return File{}
	}
	file, err := fileParser().Decode(tree, nil, checks...)
	problems, _ := errors.AsType[schema.Problems](err)
	// In a File, false cannot be told from left out.
	fields, _ := tree.(map[string]any)
	written, _ := fields["sinks"].([]any)
	if len(written) == 0 {
		written = []any{fields["sink"]}
	}
	for i, sink := range file.AllSinks() {
		if options, _ := written[i].(map[string]any); sink.Address().Kind == object.KindS3 && sink.Format != FormatParquet && options["gzip"] == false {
			problems = append(problems, schema.Problem{Path: append(file.SinkPath(i), "gzip"), Text: "cannot be false, since objects in S3 are always compressed"})
		}
		if path := append(file.SinkPath(i), "oauth2"); root.Find(path) != nil && !sink.OAuth2.Given() {
			problems = append(problems, schema.Problem{Path: path, Text: "is empty, so requests would have no credentials: give its client_id, client_secret and token_url, or remove it"})
		}
	}
	for _, p := range problems {
		if !l.reported[schema.Nested(p.Path...)] {
			l.report(root.Locate(p.Path), "%s", p)
		}
	}
	return file
}

// sorted puts the mistakes in the order of their lines.
func (l *loader) sorted(path string) Mistakes {
	slices.SortFunc(l.mistakes, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.text, b.text))
	})
	mistakes := slices.Compact(l.mistakes)
	if more := len(mistakes) - maxMistakes; more > 0 {
		return append(mistakes[:maxMistakes], Mistake{schema.Place{File: path}, fmt.Sprintf("and %d more", more)})
	}
	return mistakes
}
