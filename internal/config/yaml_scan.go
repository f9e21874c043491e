package config

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"source-sqs/internal/schema"
)

// The YAML parser recurses on depth and on an object's fields, takes quadratic time
// over those and over empty values, and copies a field's name for each value beneath it.
// Its lexer looks through the rest of a line from each tab in quotes.
const (
	maxFields    = 1000
	maxNameBytes = 256
	maxTokens    = 50_000
	maxTabs      = 100
)

// scanYAML returns the tokens of each document that has any, once it knows that they are cheap to parse.
func scanYAML(file, text string) ([]token.Tokens, Mistakes) {
	for i, line := range strings.Split(text, "\n") {
		if strings.Count(line, "\t") > maxTabs {
			return nil, mistake(schema.Place{File: file, Line: i + 1}, "the line has more than the limit of %d tabs", maxTabs)
		}
	}
	var (
		documents []token.Tokens
		open      nesting
		fresh     = true // the next token begins a document
		directive int    // the line of the last one
		count     int
	)
	for _, t := range lexer.Tokenize(text) {
		at := schema.Place{File: file, Line: t.Position.Line}
		switch {
		case t.Type == token.DirectiveType:
			directive = at.Line
			continue
		case t.Type == token.CommentType, at.Line == directive:
			continue
		case t.Type == token.DocumentHeaderType, t.Type == token.DocumentEndType:
			fresh = true
			continue
		case fresh:
			documents, open, fresh = append(documents, nil), nil, false
		}
		document := &documents[len(documents)-1]
		open.follow(t, *document)
		switch count++; {
		case len(open) > schema.MaxDepth:
			return nil, tooDeep(at)
		case len(open) > 0 && open[len(open)-1].fields > maxFields:
			return nil, mistake(at, "an object has more than the limit of %d fields", maxFields)
		case t.Type == token.MappingValueType && t.Prev != nil && len(t.Prev.Value) > maxNameBytes:
			return nil, mistake(at, "a field's name is longer than the limit of %d bytes", maxNameBytes)
		case count > maxTokens:
			return nil, mistake(at, "the file has more than the limit of %d names, values and marks of YAML: write it in JSON", maxTokens)
		}
		*document = append(*document, t)
	}
	return documents, nil
}

// A nesting is the lists and objects that are open, outermost first.
type nesting []level

type level struct {
	column int // of its entries; 0 if it is in brackets
	fields int
}

// follow opens and closes the levels that t does, after the tokens before it.
func (n *nesting) follow(t *token.Token, before token.Tokens) {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		*n = append(*n, level{})
	case token.SequenceEndType, token.MappingEndType:
		for i, l := range slices.Backward(*n) {
			if l.column == 0 {
				*n = (*n)[:i]
				break
			}
		}
	case token.SequenceEntryType, token.MappingKeyType:
		n.enter(t.Position.Column)
	case token.MappingValueType:
		if top := len(*n) - 1; len(before) > 0 && (top < 0 || (*n)[top].column > 0) {
			n.enter(before[len(before)-1].Position.Column)
		}
		if top := len(*n) - 1; top >= 0 {
			(*n)[top].fields++
		}
	default:
	}
}

// enter notes an entry of an indented list or object.
func (n *nesting) enter(column int) {
	for len(*n) > 0 && (*n)[len(*n)-1].column > column {
		*n = (*n)[:len(*n)-1]
	}
	if len(*n) == 0 || (*n)[len(*n)-1].column < column {
		*n = append(*n, level{column: column})
	}
}
