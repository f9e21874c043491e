package file

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// openLocked opens a file that nobody else can then open for writing. Unlike
// one from os.OpenFile, it can be renamed or removed while it is open.
func openLocked(path string, perm os.FileMode) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	disposition := uint32(windows.OPEN_EXISTING)
	if perm != existing {
		disposition = windows.CREATE_NEW
	}
	opened, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE, nil, disposition, windows.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		return nil, errLocked
	case err != nil:
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(opened), path), nil
}

// The lock of an open file cannot be changed on Windows, so files are closed between writes.
func openShared(string) (*os.File, error) { return nil, errLocked }
func shareLock(handle) bool               { return false }
func unshareLock(handle) bool             { return false }
