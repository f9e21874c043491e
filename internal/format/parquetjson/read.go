// Package parquetjson turns the rows of any Parquet file into JSON objects, in bounded memory.
//
// A reader that assembles rows straight from pages holds a page and a dictionary of every column at once, and writers
// make pages of up to 100 MiB. So this one converts a row group one column at a time into a temporary buffer, and then
// joins the columns through small windows. That also reads the file in order, and finds damage before a row is given.
//
// The metadata is decoded with parquet-go. Pages are not, since its decoders allocate whatever a page claims to need.
package parquetjson

import (
	"errors"
	"fmt"
	"io"

	"source-sqs/internal/capacity"
)

const (
	maxFooter      = 64 << 20
	maxColumns     = 10_000
	maxDepth       = 100 // of the schema, where a list or a map takes two levels
	maxPage        = 256 << 20
	maxZstdWindow  = 128 << 20
	maxRow         = 16 << 20
	maxGroupValues = 1 << 32
	maxGroupText   = 16 << 30
	maxRows        = 1 << 32
)

func damaged(what string) error { return errors.New("is damaged: " + what) }

// Each calls yield with each row, which is valid during the call. In place of a row, a row group or a file that cannot
// be read, it gives a fault that quotes no value. It returns only the errors of file, memory, yield and the temporary file.
func Each(file *io.SectionReader, memory Memory, yield func(row []byte, fault error) error) error {
	r := &reader{yield: yield, memory: memory, room: newRoom(memory.Reserve)}
	r.pages.maxWindow = min(maxZstdWindow, memory.Limit/2)
	r.file = io.NewSectionReader(watched{file, &r.failure}, 0, file.Size())
	defer r.close()

	var meta *footer
	fault := contain(func() (err error) {
		reserve := func(size int) error { return r.reserve(&r.room.footer, size) }
		if meta, err = readFooter(r.file, memory.Limit, reserve); err == nil {
			r.root, r.columns, err = compile(meta.Schema)
		}
		return err
	})
	if fault != nil {
		return r.reject(fmt.Errorf("the Parquet file %w", fault))
	}
	first := int64(1)
	for i, group := range meta.RowGroups {
		if fault := r.readGroup(group, first); fault != nil {
			r.failure = r.reject(fmt.Errorf("row group %d of the Parquet file (rows %d to %d) %w", i+1, first, first+group.Rows-1, fault))
		}
		if r.failure != nil {
			return r.failure
		}
		first += group.Rows
	}
	return nil
}

// A reader is the state of one call of Each.
type reader struct {
	file    *io.SectionReader
	yield   func([]byte, error) error
	failure error // which is not the content's, and outranks any fault that follows from it
	memory  Memory
	room    room

	root       *node
	columns    []*column
	pages      pageReader
	page       []byte
	dictionary dictionary
	runs       runWriter
	rows       assembler
}

func (r *reader) reject(fault error) error {
	if r.failure != nil {
		return r.failure
	}
	return r.yield(nil, fault)
}

// readGroup returns the group's fault, or sets r.failure.
func (r *reader) readGroup(group rowGroup, first int64) error {
	if group.Rows == 0 {
		return nil
	}
	if err := group.check(len(r.columns), r.file.Size()); err != nil {
		return err
	}
	defer r.room.group.Release()
	if err := r.reserve(&r.room.group, capacity.SpillBytes); err != nil {
		return err
	}
	var buffer capacity.SpillBuffer
	defer buffer.Close()
	defer r.freePages()
	defer r.freeText()
	r.runs.reset(&buffer, &r.failure)
	ends := make([]int64, len(r.columns))
	for i, c := range r.columns {
		if err := contain(func() error { return r.convert(c, group.Chunks[i].Meta, group.Rows) }); err != nil {
			return fmt.Errorf("has a column, %.200q, that %w", c.path, err)
		}
		ends[i] = buffer.Len()
	}
	r.freePages()
	r.freeText()
	r.room.group.Shrink(buffer.InMemory())
	if err := r.reserve(&r.room.group, r.room.group.Size()+int(min(buffer.Len(), windowBudget))); err != nil {
		return err
	}
	r.rows.reset(watched{&buffer, &r.failure}, ends)
	for i := range group.Rows {
		row, fault := r.rows.next(r.root)
		if len(row) > smallBuffer {
			fault = r.reserve(&r.room.text, cap(row))
		}
		if r.rows.broken || r.failure != nil {
			return damaged(fmt.Sprintf("its columns disagree from row %d on", first+i))
		}
		if fault != nil {
			row, fault = nil, fmt.Errorf("row %d of the Parquet file %w", first+i, fault)
		}
		if r.failure = r.yield(row, fault); r.failure != nil {
			break
		}
	}
	return nil
}

// contain keeps a library's panic at damaged input from ending the process.
func contain(decode func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errUndecodable
		}
	}()
	return decode()
}

var errUndecodable = damaged("it cannot be decoded")

// A watched source records its errors, to tell them from the faults that decoders make of them.
type watched struct {
	source  io.ReaderAt
	failure *error
}

func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.source.ReadAt(p, offset)
	if err != nil && err != io.EOF {
		*w.failure = err
	}
	return n, err
}
