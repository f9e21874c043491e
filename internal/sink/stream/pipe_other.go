//go:build !linux

package stream

import "io"

// WidenPipe does nothing: only Linux lets a pipe be resized.
func WidenPipe(io.Writer) {}
