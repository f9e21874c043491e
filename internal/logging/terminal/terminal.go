// Package terminal tells whether a person is watching, and keeps a live line beneath the log.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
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

// ShowLive keeps what describe returns on the last line of the terminal, until stop
// is called. It does nothing unless the log is text on a terminal. The text must be ASCII.
func ShowLive(log *logrus.Logger, describe func(now time.Time) string) (stop func()) {
	screen, ok := log.Out.(*os.File)
	if !ok || !Is(screen) || os.Getenv("TERM") == "dumb" || logging.IsJSON(log) {
		return func() {}
	}
	line := &liveLine{screen: screen}
	log.SetOutput(line)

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
		log.SetOutput(screen)
	})
}

// Is reports whether a standard stream is a terminal.
func Is(stream io.Writer) bool {
	f, ok := stream.(*os.File)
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

// Bar draws how much of a total is done.
func Bar(done, total int64) string {
	total = max(total, done, 1)
	return fmt.Sprintf("[%-*s] %3d%%", barColumns, strings.Repeat("=", int(done*barColumns/total)), done*100/total)
}
