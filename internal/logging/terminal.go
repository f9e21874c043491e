package logging

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/term"
)

const (
	// redrawInterval is long because a capture's figures are read under the engine's locks.
	redrawInterval = time.Second
	logInterval    = 10 * time.Second

	eraseLine    = "\r\x1b[K"
	usualColumns = 80
	barColumns   = 20
)

// ShowLive keeps what describe returns on the last line of the terminal, until stop
// is called. It does nothing unless the log is text on a terminal. The text must be ASCII.
func ShowLive(log *logrus.Logger, describe func(now time.Time) string) (stop func()) {
	if !canShowLive(log) {
		return func() {}
	}
	screen := log.Out.(*os.File)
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

func canShowLive(log *logrus.Logger) bool {
	return IsTerminal(log.Out) && os.Getenv("TERM") != "dumb" && !IsJSON(log)
}

// ShowProgress is like ShowLive, but where that can show nothing, it logs the text now and then.
func ShowProgress(log *logrus.Logger, describe func(now time.Time) string) (stop func()) {
	if canShowLive(log) {
		return ShowLive(log, describe)
	}
	return LogProgress(log, describe)
}

// LogProgress logs what describe returns at intervals, until stop is called.
func LogProgress(log *logrus.Logger, describe func(now time.Time) string) (stop func()) {
	stopping := make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for ticks := time.Tick(logInterval); ; {
			select {
			case now := <-ticks:
				log.Info(describe(now))
			case <-stopping:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopping)
		reporting.Wait()
	})
}

// IsTerminal reports whether a standard stream is a terminal.
func IsTerminal(stream io.Writer) bool {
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
	l.text = Printable(text)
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

// Discards reports whether what is written to out goes nowhere. That is also true of a closed stdout,
// since Go opens the null device in its place.
func Discards(out io.Writer) bool {
	f, ok := out.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && slices.ContainsFunc([]string{os.DevNull, "/dev/zero"}, func(path string) bool {
		device, err := os.Stat(path)
		return err == nil && os.SameFile(info, device)
	})
}
