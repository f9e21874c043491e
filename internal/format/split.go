// Package format recognises and decodes content, and cuts it into the pieces that become documents: lines, JSON values,
// or the elements of an array. It holds one piece at a time, and gives the same pieces however the stream arrives.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"source-sqs/internal/capacity"
)

const (
	maxPiece    = 16 << 20
	maxRejected = 64 << 10 // what is given of a rejected piece

	byteOrderMark = "\ufeff"
)

// Each of these continues a sentence that starts with the place of a piece.
var (
	errTooLong = errors.New("is longer than the limit of 16 MiB")
	errNotUTF8 = errors.New("is not UTF-8 text, or is not valid in the character set that was named: set encoding to the right one, such as windows-1252. " +
		"It applies to every object of the binding, so if the others differ, give these their own queue, or set it only to replay their dead letters")
)

// A Piece is one line, value or element. It is valid until yield returns.
type Piece struct {
	Data     []byte    // if Err is set, only the start of the piece
	Parent   []byte    // the array's siblings as a compact object that Flow accepts at _meta.parent, or nil
	Envelope bool      // not an element of the path's array: a value without that array, or the array's siblings
	Time     time.Time // the record's own, if its format has one
	// Unchecked marks a line that may not be one JSON object. If it is not, yield must return [ErrNotObject].
	Unchecked bool
	// Built marks an object that was written here and needs no parsing: it is compact, not empty, within Flow's limits,
	// and has no key twice and no _meta.
	Built  bool
	Choice *Choice
	Err    error // why the piece is rejected; it never quotes content
}

// A Reserve is asked for each buffer of more than 256 KiB.
type Reserve = capacity.Reserve

// A Splitter reuses a buffer between calls. The zero value is ready. It is not safe for concurrent use.
type Splitter struct {
	buf []byte
}

// Each calls yield with each piece of r, in order. Errors of r, reserve and yield are returned as they are.
func (s *Splitter) Each(mode Mode, r io.Reader, reserve Reserve, yield func(*Piece) error) error {
	return s.split(mode, Input{Stream: r, Reserve: reserve}, Choice{}, yield)
}

// split reads content that is not compressed. It completes the choice.
func (s *Splitter) split(mode Mode, in Input, choice Choice, yield func(*Piece) error) error {
	if s.buf == nil {
		s.buf = make([]byte, 0, smallBuffer)
	}
	choice.Kind, choice.Why = mode.Kind, "split names it"
	if done, err := splitParquet(mode, &in, choice, yield); done {
		return err
	}
	text := &scanner{window: window{r: asUTF8(in.Stream, mode.Encoding), reserve: in.Reserve, room: capacity.Reservation{From: in.Reserve}, buf: s.buf, small: s.buf}, Mode: mode, name: in.Name, choice: &choice, yield: yield}
	defer text.close()

	sample := text.peek(sampleSize)
	if text.newline = lineEnding(sample); isBinary(sample) {
		return text.emit(Piece{Data: sample, Err: explainBinary(sample)})
	}
	if mode.Kind == KindAuto {
		choice.Kind, choice.Why = text.choose()
	}
	switch choice.Kind {
	case KindCSV:
		return text.csv()
	case KindLines:
		return text.lines()
	case KindJSON:
		return text.values()
	case KindALB, KindELB, KindNLB, KindS3Access, KindVPCFlow, KindCloudFront:
		return text.awsLog(choice.Kind)
	default:
		return text.whole()
	}
}

// lineEnding is a carriage return only for text that uses nothing else, as old Mac programs write it.
func lineEnding(sample []byte) byte {
	if !bytes.Contains(sample, []byte("\n")) && bytes.Contains(bytes.TrimRight(sample, "\r"), []byte("\r")) {
		return '\r'
	}
	return '\n'
}

// A scanner is the state of one call of Each.
type scanner struct {
	window
	Mode
	name   string
	choice *Choice
	yield  func(*Piece) error
	out    Piece // reused, so that a piece costs no allocation

	rescanned int64 // bytes scanned a second time, after malformed values
	parents   parentBuilder

	// The state of KindAuto in JSON.
	afterValue bool
	inRows     bool // the last top-level array did not hold objects
	arrays     int  // how many top-level arrays have started
}

func (s *scanner) emit(p Piece) error {
	if p.Err != nil {
		p.Data = p.Data[:min(len(p.Data), maxRejected)]
	}
	s.out = p
	s.out.Choice = s.choice
	err := s.yield(&s.out)
	s.out = Piece{} // or a large buffer would outlive its reservation
	return err
}

// checkText says why the current piece cannot be a document, if it cannot.
func (w *window) checkText() error {
	switch {
	case w.tooLong():
		return errTooLong
	case !utf8.Valid(w.piece()):
		return errNotUTF8
	}
	return nil
}

func (s *scanner) whole() error {
	for s.pos = s.end(); !s.tooLong() && s.more(); {
		s.pos = s.end()
	}
	if s.readError() != nil && !s.tooLong() {
		return s.err
	}
	p := Piece{Data: s.piece()}
	if err := s.checkText(); err != nil {
		p.Err = fmt.Errorf("the content %w", err)
	}
	return s.emit(p)
}

func (s *scanner) lines() error {
	if s.RecordStart != nil {
		return s.records()
	}
	return s.eachLine(func(_ int, line []byte) error { return s.emit(Piece{Data: line}) })
}

// eachLine visits each line that is not blank, without its ending. It rejects one that is too long or is not text.
func (s *scanner) eachLine(visit func(number int, line []byte) error) error {
	for number := 1; ; number++ {
		s.begin()
		found := s.skipToNewline()
		if !found && s.readError() != nil {
			return s.err
		}
		line := bareLine(s.piece())
		err := s.checkText()
		if err != nil {
			err = s.emit(Piece{Data: line, Err: fmt.Errorf("line %d %w", number, err)})
		} else if len(bytes.TrimSpace(line)) > 0 {
			err = visit(number, line)
		}
		if err != nil || !found {
			return err
		}
		s.pos++
	}
}
