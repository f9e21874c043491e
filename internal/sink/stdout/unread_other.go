//go:build !unix

package stdout

import (
	"io/fs"
	"os"
)

// unreadBytes waits until nothing is unread: on Windows, that is what syncing a pipe does. It fails if the reader has gone.
func unreadBytes(out *os.File) (int64, error) {
	if info, err := out.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 && out.Sync() != nil {
		return 0, errReaderGone
	}
	return 0, nil
}
