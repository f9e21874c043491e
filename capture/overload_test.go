package capture_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/capacity"
	"source-sqs/internal/localsqs"
)

// startWithMemory starts the engine as if the process were limited to so many bytes.
func (f *fixture) startWithMemory(limit capacity.Memory) {
	f.options.Limits = new(capacity.For(limit, 1<<20))
	f.start()
}

func TestSlowSinkSpendsNoDeliveries(t *testing.T) {
	for _, backlogAtStart := range []bool{true, false} {
		for _, writable := range []bool{true, false} {
			t.Run(fmt.Sprintf("backlog at start %v, writable %v", backlogAtStart, writable), func(t *testing.T) {
				folder := t.TempDir()
				if t.Setenv("TMPDIR", folder); !writable {
					t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
				}
				withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
					fill := func() {
						for i := range 30 {
							f.fill(fmt.Sprint("orders", i), 30, 20_000)
						}
					}
					for i := range 30 {
						f.queue(fmt.Sprint("orders", i), 3*time.Second, 0, 0)
					}
					if backlogAtStart {
						fill()
					}
					f.sink.blocked = make(chan struct{})
					f.startWithMemory(10 << 20) // room for six responses
					if time.Sleep(time.Second); !backlogAtStart {
						fill() // every long poll answers at once
					}
					for range 40 {
						time.Sleep(5 * time.Second)
						f.sink.blocked <- struct{}{}
					}
					close(f.sink.blocked)
					time.Sleep(time.Minute)

					f.wantAllCaptured(900)
					f.wantNoRedelivery()
					if warned := f.logged(logrus.WarnLevel, "TMPDIR") > 0; warned != (!writable && !backlogAtStart) {
						t.Errorf("warned of the temporary folder: %v", warned)
					}
				})
				if left, _ := os.ReadDir(folder); len(left) > 0 {
					t.Errorf("%s was left behind", left[0].Name())
				}
			})
		}
	}
}

func TestStopReleasesSpooledMessages(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		for i := range 20 {
			f.queue(fmt.Sprint("orders", i), time.Hour, 0, 0)
		}
		f.sink.blocked = make(chan struct{})
		f.startWithMemory(10 << 20)
		time.Sleep(time.Second)
		for i := range 20 {
			f.fill(fmt.Sprint("orders", i), 10, 20_000)
		}
		time.Sleep(time.Minute)
		f.stopWithinTenSeconds()
		for i := range 20 {
			f.wantDepth(fmt.Sprint("orders", i), localsqs.Depth{Visible: 10})
		}
	})
}

func TestCallsFitTheLimitOnOpenFiles(t *testing.T) {
	withFixture(t, localsqs.Options{Latency: 100 * time.Millisecond}, func(t *testing.T, f *fixture) {
		for i := range 100 {
			f.queue(fmt.Sprint("quiet", i), 30*time.Second, 0, 0)
		}
		f.queue("orders", 30*time.Second, 20_000, 0)
		var mu sync.Mutex
		var open, most int
		count := func(by int) {
			mu.Lock()
			defer mu.Unlock()
			open += by
			most = max(most, open)
		}
		f.intercept(func(_ string, call func() (*http.Response, error)) (*http.Response, error) {
			count(1)
			defer count(-1)
			return call()
		})
		f.options.Limits = new(capacity.For(1<<40, 128))
		f.start()
		time.Sleep(time.Minute)
		for i := range 100 {
			f.send(fmt.Sprint("quiet", i), localsqs.Message{Body: "hello"})
		}
		time.Sleep(25 * time.Second)

		f.wantAllCaptured(20_100)
		f.stopWithinTenSeconds()
		if most > 128*5/8 || f.logged(logrus.WarnLevel, "ulimit -n") != 1 {
			t.Errorf("%d calls at once with 128 files, and the log has %v", most, f.logs.AllEntries())
		}
	})
}

func TestExtensionsKeepUpWithReceivesWhenFilesAreFew(t *testing.T) {
	withFixture(t, localsqs.Options{Latency: 100 * time.Millisecond}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 5*time.Second, 10_000, 0)
		f.options.Limits, f.sink.delay = new(capacity.For(1<<40, 256)), 30*time.Second
		f.mustDrain(10_000)
		f.wantNoRedelivery()
	})
}

// A trickle gives a byte a second until its body fails.
type trickle struct{ io.ReadCloser }

func (t trickle) Read(p []byte) (int, error) {
	time.Sleep(time.Second)
	return t.ReadCloser.Read(p[:1])
}

func TestResponseThatTricklesIsGivenUp(t *testing.T) {
	for _, slowAction := range []string{"ReceiveMessage", "DeleteMessageBatch"} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue("orders", 15*time.Second, 10, 0)
			var trickled atomic.Bool
			f.intercept(func(action string, call func() (*http.Response, error)) (*http.Response, error) {
				response, err := call()
				if err == nil && action == slowAction && !trickled.Swap(true) {
					response.Body = trickle{response.Body}
				}
				return response, err
			})
			f.start()
			time.Sleep(30 * time.Second)
			f.wantAllCaptured(10)
			if f.logged(logrus.WarnLevel, "less than 64 KiB in 10s") != 1 || f.engine.Stats()[0].Held != 0 {
				t.Errorf("a slow %s went unreported", slowAction)
			}
		})
	}
}
