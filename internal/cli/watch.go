package cli

import (
	"fmt"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/status"
)

type watchFlags struct {
	cmd    *cobra.Command
	listen string
}

func addWatchFlags(cmd *cobra.Command) *watchFlags {
	f := &watchFlags{cmd: cmd}
	cmd.Flags().StringVar(&f.listen, "listen", "", "serve a status page, /status, /metrics, /healthz and /readyz on this `ADDRESS`,\nsuch as 127.0.0.1:9090, or :9090 for every interface")
	return f
}

// A watcher shows how a capture is going: to Prometheus, to probes and on a terminal.
type watcher struct {
	log      *logrus.Logger
	cmd      *cobra.Command
	server   *status.Server // nil without --listen
	stopLine func()
}

// watch comes before connecting, so that liveness is answered during start-up,
// and an address that is taken fails the run before anything is received.
func (a *app) watch(f *watchFlags) (*watcher, error) {
	w := &watcher{log: a.log, cmd: f.cmd, stopLine: func() {}}
	if f.listen == "" {
		return w, nil
	}
	err := checkListen(f.listen)
	if err != nil {
		return nil, err
	}
	if w.server, err = status.Listen(f.listen, buildVersion()); err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w: give --listen an address of this machine that is free", err)
	}
	a.log.Infof("Serving the status page, metrics and probes at http://%s", w.server.Address())
	return w, nil
}

// awaitSinks shows the wait for the sinks.
func (w *watcher) awaitSinks(startup *status.Startup) {
	if w.server != nil {
		w.server.Follow(startup.Snapshot)
	}
}

// follow starts to show a run. Call it once, just before the engine runs.
func (w *watcher) follow(run status.Run) {
	if w.server != nil {
		w.server.Follow(run.Snapshot)
	}
	if run.ToStdout && logging.IsTerminal(w.cmd.OutOrStdout()) {
		return // a progress line would mix with the documents
	}
	var progress status.Progress
	w.stopLine = logging.ShowLive(w.log, func(now time.Time) string { return progress.Line(run.Snapshot(), now) })
}

// stop erases the live line and frees the address. It may be called again.
func (w *watcher) stop() {
	w.stopLine()
	if w.server != nil {
		w.server.Close()
	}
}
