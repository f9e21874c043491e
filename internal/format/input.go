package format

import "io"

// An Input is content to be split.
type Input struct {
	Name   string // an object's key or a file's name, which helps to choose its format; empty for a body
	Stream io.Reader
	// Ranges, if set, gives random access to the same bytes in place of Stream, for Parquet and zip.
	Ranges  func() (*io.SectionReader, error)
	Reserve Reserve
}

// A Choice says how content was read, and why.
type Choice struct {
	Compression []string // outermost first
	Kind        Kind
	Why         string // as in "its key ends in .csv"; it never quotes content
}

// Object is like [Splitter.Each], but first removes any compression that it recognises, and the other steps of decode.
// A fault of the compression is a *DecodeError.
func (s *Splitter) Object(mode Mode, in Input, decode []string, yield func(*Piece) error) error {
	content, err := DecodeObject(in.Stream, decode, in.Reserve)
	if err != nil {
		return err
	}
	defer content.Close()
	if c, ok := content.(*chain); !ok || c.decodes {
		in.Ranges = nil
	}
	in.Stream = content
	return s.split(mode, in, Choice{}, yield)
}
