package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"source-sqs/internal/logging"
)

const (
	// redrawInterval is long because a capture's figures are read under the engine's locks.
	redrawInterval = time.Second

	eraseLine    = "\r\x1b[K"
	usualColumns = 80
	barColumns   = 20
)

// showLive keeps what describe returns on the last line of the terminal, until stop
// is called. It does nothing unless the log is text on a terminal. The text must be ASCII.
func (a *app) showLive(cmd *cobra.Command, describe func(now time.Time) string) (stop func()) {
	screen, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !isTerminal(screen) || os.Getenv("TERM") == "dumb" || logging.IsJSON(a.log) {
		return func() {}
	}
	line := &liveLine{screen: screen}
	a.log.SetOutput(line)

	stopping := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer line.show("")
		for ticks := time.Tick(redrawInterval); ; {
			line.show(describe(time.Now()))
			select {
			case <-ticks:
			case <-stopping:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopping)
		drawing.Wait()
		a.log.SetOutput(screen)
	})
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// A liveLine stays beneath the log lines that are written through it.
type liveLine struct {
	screen *os.File

	mu   sync.Mutex
	text string
}

func (l *liveLine) show(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = logging.Printable(text)
	_ = l.draw(nil) // the log will meet the same failure
}

func (l *liveLine) Write(logged []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.draw(logged); err != nil {
		return 0, err
	}
	return len(logged), nil
}

// draw cuts the text short of the last column, since a line that wraps cannot be erased.
func (l *liveLine) draw(above []byte) error {
	columns, _, _ := term.GetSize(int(l.screen.Fd()))
	if columns < 1 {
		columns = usualColumns
	}
	_, err := fmt.Fprintf(l.screen, "%s%s%.*s", eraseLine, above, columns-1, l.text)
	return err
}

// bar draws how much of a total is done.
func bar(done, total int64) string {
	total = max(total, done, 1)
	return fmt.Sprintf("[%-*s] %3d%%", barColumns, strings.Repeat("=", int(done*barColumns/total)), done*100/total)
}
