package format

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"
)

func newBase64Reader(r *bufio.Reader) io.Reader {
	return base64.NewDecoder(base64.StdEncoding, &base64Normalizer{input: r})
}

// A base64Normalizer gives the standard alphabet, padded and without white space.
type base64Normalizer struct {
	input *bufio.Reader
	count int
}

// Read stops after padding, because the decoder accepts padding only at the end of what it has read,
// and padded texts may follow one another.
func (b *base64Normalizer) Read(p []byte) (n int, err error) {
	for n < len(p) {
		c, err := b.input.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && b.count%4 >= 2:
			c = '='
		case err != nil:
			return n, err
		case c == ' ', c == '\t', c == '\r', c == '\n':
			continue
		case c == '-':
			c = '+'
		case c == '_':
			c = '/'
		}
		p[n] = c
		n++
		if b.count++; c == '=' && b.count%4 == 0 {
			break
		}
	}
	return n, nil
}
