// Package cli is the command line, with a file for each command.
package cli

import (
	"cmp"
	"errors"
	"os"
	"runtime/debug"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/logging"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// version is stamped by the linker, with -X source-sqs/internal/cli.version=v1.2.3.
var version string

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	fitMemory()
	ctx := trapSignals()
	a := &app{}
	root := a.rootCommand()
	root.SetArgs(args)

	cmd, err := root.ExecuteContextC(ctx)
	var mistakes config.Mistakes
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &mistakes):
		for _, mistake := range mistakes {
			cmd.PrintErrln(logging.Printable(mistake.String()))
		}
		return exitUsage
	case a.log == nil, errors.As(err, new(usageError)):
		// Until the log exists, only the command line itself can have been refused.
		explainUsage(cmd, err)
		return exitUsage
	}
	a.log.Error(err.Error())
	return exitFailed
}

// An app holds what all commands share.
type app struct {
	json bool
	log  *logrus.Logger // nil until the command line has been accepted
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
