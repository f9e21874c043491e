package fault_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"source-sqs/internal/bounds"
	"source-sqs/internal/fault"
)

func TestTooManyOpenFilesNamesTheLimit(t *testing.T) {
	err := fault.Explain("ReceiveMessage", "orders", &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("socket", syscall.EMFILE)})
	if want := fmt.Sprintf("limit of %d open files", bounds.OpenFiles()); !strings.Contains(err.Error(), want) || fault.Lasting(err) {
		t.Errorf("got %v, want a transient error with %q", err, want)
	}
}
