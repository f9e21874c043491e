package format

import (
	"bytes"
	"errors"
	"io"

	"source-sqs/internal/capacity"
	"source-sqs/internal/format/parquetjson"
)

// parquetSample is enough of a file's start for isParquet.
const parquetSample = 8

// isParquet wants a control character after the magic word, with which text may also begin.
func isParquet(start []byte) bool {
	start = start[:min(len(start), parquetSample)]
	return (bytes.HasPrefix(start, []byte(parquetjson.Magic)) || bytes.HasPrefix(start, []byte(parquetjson.EncryptedMagic))) &&
		bytes.ContainsFunc(start, func(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' })
}

// splitParquet reads the input if the mode or the content calls for Parquet. Otherwise it leaves in.Stream at its start.
func splitParquet(mode Mode, in *Input, choice Choice, yield func(*Piece) error) (done bool, err error) {
	if mode.Kind != KindAuto && mode.Kind != KindParquet {
		return false, nil
	}
	stream := &source{r: in.Stream} // which repeats an error
	start := make([]byte, parquetSample)
	n, _ := io.ReadFull(stream, start)
	in.Stream = io.MultiReader(bytes.NewReader(start[:n]), stream)

	var piece Piece
	emit := func(row []byte, fault error) error {
		piece = Piece{Data: row, Choice: &choice, Err: fault}
		return yield(&piece)
	}
	switch {
	case isParquet(start[:n]):
	case mode.Kind == KindAuto:
		return false, nil
	case stream.err != nil || n == 0:
		return true, stream.err
	default:
		return true, emit(nil, errors.New("the content is not Parquet, since it does not start with PAR1: set split to auto, or to its format"))
	}
	if mode.Kind == KindAuto {
		choice.Kind, choice.Why = KindParquet, "it starts as Parquet does"
	}
	file, release, err := in.randomAccess()
	if errors.Is(err, errTooLargeToCopy) {
		return true, emit(nil, err)
	} else if err != nil {
		return true, err
	}
	defer release()
	memory := parquetjson.Memory{Limit: capacity.ProcessMemory().LargeInput(), Reserve: in.Reserve}
	return true, parquetjson.Each(file, memory, emit)
}
