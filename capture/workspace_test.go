package capture

import (
	"bytes"
	"testing"
)

func TestAWorkspaceFitsItsResponseClosely(t *testing.T) {
	for size := 0; size < 2<<20; size += 1 + size/50 {
		needed, got := size+bytes.MinRead, cap(new(workspaces).get(int64(size)).response)
		if got < needed || got > needed+needed/classesPerDoubling {
			t.Fatalf("a response of %d bytes got a buffer of %d", size, got)
		}
		if class := classWithin(size + bytes.MinRead); sizeOfClass(class) > needed || sizeOfClass(class+1) <= needed {
			t.Fatalf("a buffer of %d bytes is pooled with those of %d", needed, sizeOfClass(class))
		}
	}
}
