//go:build !linux

package sink

import "io"

// EnlargePipe does nothing: only Linux lets a pipe be resized.
func EnlargePipe(io.Writer) {}
