package awserr_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/capacity"
)

func TestTooManyOpenFilesNamesTheLimit(t *testing.T) {
	err := awserr.Explain("ReceiveMessage", "orders", &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("socket", syscall.EMFILE)})
	if want := fmt.Sprintf("limit of %d open files", capacity.OpenFiles()); !strings.Contains(err.Error(), want) || awserr.Permanent(err) {
		t.Errorf("got %v, want a transient error with %q", err, want)
	}
}
