package config

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"source-sqs/internal/schema"
)

// nodeBytes is what a value counts for, beside its text, when an alias repeats it.
const nodeBytes = 4

// A yamlReader builds the tree of a YAML document.
type yamlReader struct {
	*loader
	file    string
	anchors map[string]anchor
	size    int // of all that has been read, with its aliases written out
}

type anchor struct {
	value *schema.Node
	size  int
}

func (l *loader) parseYAML(file, text string) (*schema.Node, Mistakes) {
	documents, mistakes := scanYAML(file, text)
	switch {
	case mistakes != nil || len(documents) == 0:
		return nil, mistakes
	case len(documents) > 1:
		return nil, mistake(schema.Place{File: file, Line: documents[1][0].Position.Line}, "a second YAML document begins here: keep one to a file")
	}
	parsed, err := parser.Parse(documents[0], 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, malformedYAML(file, err)
	}
	if len(parsed.Docs) != 1 {
		return nil, malformedYAML(file, nil)
	}
	r := &yamlReader{loader: l, file: file, anchors: map[string]anchor{}}
	return r.value(parsed.Docs[0].Body, schema.Place{File: file, Line: 1})
}

// malformedYAML rewords a syntax error, since the library's wording can quote the input.
func malformedYAML(file string, err error) Mistakes {
	const usual = "check the indentation, and put a value that has punctuation in quotes"
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return mistake(schema.Place{File: file}, "the file is not valid YAML: %s", usual)
	}
	cause := usual
	switch message := syntax.GetMessage(); {
	case strings.Contains(message, "tab character"), strings.Contains(message, `'\t'`), strings.Contains(message, "'\t'"):
		cause = "indent with spaces, not tabs"
	case strings.Contains(message, "reserved character"):
		cause = "remove any ``` of Markdown, and put a value that begins with ` or @ in quotes"
	case strings.Contains(message, "end character of"):
		cause = "this quote is never closed"
	case strings.Contains(message, "escape"):
		cause = `in double quotes, write a backslash as \\`
	case strings.Contains(message, "block sequence entries"):
		cause = `start a list on a new line, and write the sink for stdout as "-"`
	case strings.Contains(message, "']'"), strings.Contains(message, "'}'"):
		cause = "look for a missing comma or bracket, and between brackets put ${NAME} in quotes"
	}
	return mistake(schema.Place{File: file, Line: syntax.GetToken().Position.Line}, "the file is not valid YAML: %s", cause)
}

// value converts a value that is inside the one at parent.
func (r *yamlReader) value(source ast.Node, parent schema.Place) (*schema.Node, Mistakes) {
	if source == nil {
		return &schema.Node{Place: parent}, nil
	}
	at := schema.Place{File: r.file, Line: source.GetToken().Position.Line}
	r.size += nodeBytes + len(source.GetToken().Value)
	switch source := source.(type) {
	case *ast.MappingNode:
		// Such a name is not shown, since it may be the tail of a password.
		if source.IsFlowStyle && slices.ContainsFunc(source.Values, lacksColon) {
			return nil, mistake(at, "between the braces is a name with no value: put a value that has a comma in quotes")
		}
		return r.object(source.Values, at)
	case *ast.MappingValueNode:
		return r.object([]*ast.MappingValueNode{source}, at)
	case *ast.SequenceNode:
		return r.list(source.Values, at)
	case *ast.AnchorNode:
		return r.anchor(source, at)
	case *ast.AliasNode:
		return r.alias(source, at)
	case *ast.MappingKeyNode:
		return r.value(source.Value, at)
	case *ast.LiteralNode:
		return r.value(source.Value, at)
	case *ast.TagNode:
		return nil, mistake(at, "YAML tags are not read: put a value that begins with ! in quotes, and write a variable as ${NAME}")
	case *ast.NullNode:
		return &schema.Node{Place: at}, nil
	case *ast.BoolNode:
		return &schema.Node{Place: at, Scalar: source.Value, Spelling: source.GetToken().Value}, nil
	case *ast.IntegerNode, *ast.FloatNode:
		// Any other spelling stays text. Read as octal, the account 012345670123 would be 1402433619.
		if digits := source.GetToken().Value; json.Valid([]byte(digits)) {
			return &schema.Node{Place: at, Scalar: json.Number(digits)}, nil
		}
	}
	return &schema.Node{Place: at, Scalar: source.GetToken().Value}, nil
}

func lacksColon(pair *ast.MappingValueNode) bool { return pair.Start.Type != token.MappingValueType }

func (r *yamlReader) object(pairs []*ast.MappingValueNode, at schema.Place) (*schema.Node, Mistakes) {
	object := schema.NewObject(at)
	var merged []*schema.Node
	for _, pair := range pairs {
		key, mistakes := r.value(pair.Key, at)
		if mistakes != nil {
			return nil, mistakes
		}
		value, mistakes := r.value(pair.Value, key.Place)
		if mistakes != nil {
			return nil, mistakes
		}
		switch name, isText := key.Scalar.(string); {
		case pair.Key.IsMergeKey() && value.Items != nil:
			merged = append(merged, value.Items...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case isText:
			r.add(object, name, value.MovedTo(key.Place))
		default:
			r.report(key.Place, "a field's name must be text: put it in quotes")
		}
	}
	// An object's own fields override merged ones, and an earlier merged object overrides a later one.
	for _, source := range merged {
		if source.Fields == nil {
			r.report(source.Place, "<< merges only objects with fields")
		}
		for name, value := range source.Fields {
			if object.Fields[name] == nil {
				object.Fields[name] = value
			}
		}
	}
	return object, nil
}

func (r *yamlReader) list(values []ast.Node, at schema.Place) (*schema.Node, Mistakes) {
	list := schema.NewList(at)
	for _, source := range values {
		item, mistakes := r.value(source, at)
		if mistakes != nil {
			return nil, mistakes
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func (r *yamlReader) anchor(source *ast.AnchorNode, at schema.Place) (*schema.Node, Mistakes) {
	before := r.size
	value, mistakes := r.value(source.Value, at)
	if mistakes != nil {
		return nil, mistakes
	}
	if value.Blank() {
		r.report(at, "an anchor has no value: put a value that begins with & in quotes")
	}
	r.anchors[source.Name.GetToken().Value] = anchor{value, r.size - before}
	return value, nil
}

func (r *yamlReader) alias(source *ast.AliasNode, at schema.Place) (*schema.Node, Mistakes) {
	named, ok := r.anchors[source.Value.GetToken().Value]
	if !ok {
		return nil, mistake(at, "an alias names no anchor above it: put a value that begins with * in quotes")
	}
	if r.size += named.size; !r.addSize(named.size) {
		return nil, mistake(at, "with its aliases written out, the file is larger than the limit of %d MiB", schema.MaxBytes>>20)
	}
	return named.value.MovedTo(at), nil
}
