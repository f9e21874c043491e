// Package cli is the command line, with a file for each command.
package cli

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/spec"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// version is set by the linker, with -X source-sqs/internal/cli.version=v1.2.3.
var version string

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	limitMemory()
	ctx := trapSignals()
	a := &app{}
	root := a.rootCommand()
	root.SetArgs(args)

	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		return a.reportFailure(cmd, args, err)
	}
	return exitDone
}

// An app holds what all commands share.
type app struct {
	json bool
	log  *logrus.Logger // nil until the command line has been accepted

	binding spec.Binding // that of the command's only queue, unless the command line gave its URL or ARN
}

func (a *app) openLog(cmd *cobra.Command, _ []string) {
	format := os.Getenv("LOG_FORMAT")
	if a.json {
		format = "json"
	}
	a.log = logging.New(cmd.ErrOrStderr(), format, os.Getenv("LOG_LEVEL"))
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}

type versionResult struct {
	Version string `json:"version"`
}

func (v versionResult) String() string { return "source-sqs version " + v.Version + "\n" }
