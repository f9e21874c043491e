package logging

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
)

// openTerminal returns a terminal of ten columns, and a function that closes it and gives all that was written.
func openTerminal(t *testing.T) (screen *os.File, written func() string) {
	t.Helper()
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("needs a pseudo-terminal: %v", err)
	}
	t.Cleanup(func() { _ = control.Close() })
	fd := int(control.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: 10}))
	if err == nil {
		screen, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return screen, func() string {
		_ = screen.Close()
		text, _ := io.ReadAll(control) // a closed terminal reads as an error
		return string(text)
	}
}

func TestLiveLineMakesWayForTheLog(t *testing.T) {
	const logged = `\S+ Hello\r\n`
	for name, test := range map[string]struct {
		format, term, want string
	}{
		"text":          {term: "xterm", want: `\r\x1b\[K123456789` + `\r\x1b\[K` + logged + `123456789` + `\r\x1b\[K` + logged},
		"dumb terminal": {term: "dumb", want: logged + logged},
		"JSON":          {term: "xterm", format: "json", want: `(\{.*\}\r\n){2}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TERM", test.term)
			screen, written := openTerminal(t)
			log := New(screen, test.format, "")

			synctest.Test(t, func(*testing.T) {
				stop := ShowLive(log, func(time.Time) string { return "123456789 and more" })
				synctest.Wait()
				log.Info("Hello")
				stop()
				log.Info("Hello")
			})

			if got := written(); !regexp.MustCompile("^" + test.want + "$").MatchString(got) {
				t.Errorf("the terminal got %q, want %s", got, test.want)
			}
		})
	}
}
