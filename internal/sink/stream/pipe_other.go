//go:build !linux

package stream

import "io"

// EnlargePipe does nothing: only Linux lets a pipe be resized.
func EnlargePipe(io.Writer) {}
