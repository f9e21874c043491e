package parquetjson

import (
	"errors"
	"io"
)

// An assembler joins the columns of a row group into rows.
type assembler struct {
	columns []runReader
	row     []byte
	fault   error // of the row
	broken  bool  // the columns disagree about the shape of a row
}

// reset takes the runs of a row group, and where each column's end.
func (a *assembler) reset(runs io.ReaderAt, ends []int64) {
	if a.columns == nil {
		a.columns = make([]runReader, len(ends))
	}
	window := int64(min(max(windowBudget/len(ends), minWindow), maxWindow))
	var start int64
	for i, end := range ends {
		c := &a.columns[i]
		*c = runReader{from: runs, base: start, end: start, limit: end, window: resize(c.window, int(min(window, end-start)))[:0]}
		c.advance()
		start = end
	}
	a.broken = false
}

func (a *assembler) next(root *node) (row []byte, fault error) {
	a.row, a.fault = a.row[:0], nil
	a.write(root, 0)
	for i := range a.columns {
		a.broken = a.broken || a.columns[i].rep != 0
	}
	if a.checkLength(); a.fault != nil {
		return nil, a.fault
	}
	return a.row, nil
}

// checkLength drops the text of a row that is too long, whose entries must still be passed.
func (a *assembler) checkLength() {
	if len(a.row) > maxRow {
		a.row, a.fault = a.row[:0], errLongRow
	}
}

// write appends a value, whose first entry in each column must have the repetition level rep.
func (a *assembler) write(n *node, rep uint8) {
	c := &a.columns[n.first]
	switch n.shape {
	case leaf:
		if start := len(a.row); a.fault == nil {
			if a.row = c.appendText(a.row); len(a.row) > start && a.row[start] == faultMark {
				a.fault = errors.New(string(a.row[start+1:]))
			}
		}
		a.checkLength()
		a.pass(c, levels{n.def, rep})
	case object:
		separator := byte('{')
		for _, child := range n.children {
			a.row = append(append(a.row, separator), child.name...)
			a.write(child, rep)
			separator = ','
		}
		a.row = append(a.row, '}')
	case optional:
		if c.def < n.def {
			a.absent(n, rep, "null")
		} else {
			a.write(n.children[0], rep)
		}
	case list:
		a.repeated(n, rep, "[]")
	case mapping:
		a.repeated(n, rep, "{}")
	}
}

func (a *assembler) repeated(n *node, rep uint8, brackets string) {
	c := &a.columns[n.first]
	if c.def < n.def {
		a.absent(n, rep, brackets)
		return
	}
	for separator := brackets[0]; separator != ',' || c.rep == n.rep; separator, rep = ',', n.rep {
		a.row = append(a.row, separator)
		start := len(a.row)
		if a.write(n.children[0], rep); n.shape == mapping {
			a.endKey(start)
			a.write(n.children[1], rep)
		}
		if a.broken {
			return
		}
	}
	a.row = append(a.row, brackets[1])
}

// endKey makes a string of a key that is another JSON value.
func (a *assembler) endKey(start int) {
	if a.fault == nil && !a.broken && a.row[start] != '"' {
		key, _ := appendText(nil, a.row[start:]) // it is valid JSON
		a.row = append(a.row[:start], key...)
	}
	a.row = append(a.row, ':')
}

func (a *assembler) absent(n *node, rep uint8, text string) {
	a.row = append(a.row, text...)
	a.checkLength()
	for i := n.first; i < n.end; i++ {
		a.pass(&a.columns[i], levels{n.def - 1, rep})
	}
}

func (a *assembler) pass(c *runReader, want levels) {
	if c.levels != want || c.left == 0 {
		a.broken = true
	}
	c.advance()
}
