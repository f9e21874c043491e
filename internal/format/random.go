package format

import (
	"fmt"
	"io"

	"source-sqs/internal/capacity"
)

const maxCopied = 8 << 30

// errTooLargeToCopy is a fault of the content.
var errTooLargeToCopy = fmt.Errorf("the content must be copied to a temporary file, and is larger than the limit of %d GiB: store it without outer compression", maxCopied>>30)

// randomAccess returns the input's Ranges, or else a temporary copy of Stream, which must be at its start.
// Whatever decodes Stream must therefore clear Ranges. The result is not safe for concurrent use, and is quickest
// when read in ascending order. It holds a reservation until the caller calls release.
func (in Input) randomAccess() (content *io.SectionReader, release func(), err error) {
	room := capacity.Reservation{From: in.Reserve}
	if err := room.Grow(capacity.SpillBytes); err != nil {
		return nil, nil, err
	}
	var copied capacity.SpillBuffer
	release = func() {
		copied.Close()
		room.Release()
	}
	if in.Ranges != nil {
		content, err = in.Ranges()
	} else if _, err = io.Copy(&copied, io.LimitReader(in.Stream, maxCopied+1)); copied.Len() > maxCopied {
		err = errTooLargeToCopy
	} else {
		content = io.NewSectionReader(&copied, 0, copied.Len())
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	room.Shrink(smallBuffer + copied.InMemory())
	return content, release, nil
}
