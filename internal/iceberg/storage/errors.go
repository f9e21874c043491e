package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/object"
)

// Permanent marks an error that an operator must fix. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return awserr.AsPermanent(err)
}

// IsPermanent reports whether the same call would keep failing until someone fixes the cause.
func IsPermanent(err error) bool {
	_, unwritable := errors.AsType[object.WriteError](err)
	return unwritable || awserr.Permanent(err)
}

// readError classifies the error of a read, listing or removal. It names no file, since other engines put partition values in paths.
func readError(err error) error {
	if failed, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one is about a file of credentials.
		err = fmt.Errorf("cannot %s a file of the table: %w", failed.Op, failed.Err)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.EROFS) {
			return Permanent(fmt.Errorf("%w; check the table's path, and this user's permissions there", err))
		}
	}
	switch awserr.Code(err) {
	case "NoSuchKey", "NotFound":
		return fmt.Errorf("cannot open a file of the table: %w", fs.ErrNotExist)
	case "NoSuchBucket":
		return awserr.Wrap("", err, "create the table's bucket, or check its name")
	}
	return err
}
