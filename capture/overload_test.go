package capture_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/sqs/capacity"
	"source-sqs/internal/sqs/localsqs"
)

// startWithMemory starts the engine as if the process were limited to so many bytes.
func (r *rig) startWithMemory(limit int64) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	r.start()
}

func TestSlowSinkSpendsNoDeliveries(t *testing.T) {
	for _, backlogAtStart := range []bool{true, false} {
		for _, writable := range []bool{true, false} {
			t.Run(fmt.Sprintf("backlog at start %v, writable %v", backlogAtStart, writable), func(t *testing.T) {
				folder := t.TempDir()
				if t.Setenv("TMPDIR", folder); !writable {
					t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
				}
				withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
					fill := func() {
						for i := range 30 {
							r.fill(fmt.Sprint("orders", i), 30, 20_000)
						}
					}
					for i := range 30 {
						r.queue(fmt.Sprint("orders", i), 3*time.Second, 0, 0)
					}
					if backlogAtStart {
						fill()
					}
					r.sink.blocked = make(chan struct{})
					r.startWithMemory(10 << 20) // room for six responses
					if time.Sleep(time.Second); !backlogAtStart {
						fill() // every long poll answers at once
					}
					for range 40 {
						time.Sleep(5 * time.Second)
						r.sink.blocked <- struct{}{}
					}
					close(r.sink.blocked)
					time.Sleep(time.Minute)

					r.wantAllCaptured(900)
					r.wantNoRedelivery()
					if warned := r.logged(logrus.WarnLevel, "TMPDIR") > 0; warned != (!writable && !backlogAtStart) {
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
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		for i := range 20 {
			r.queue(fmt.Sprint("orders", i), time.Hour, 0, 0)
		}
		r.sink.blocked = make(chan struct{})
		r.startWithMemory(10 << 20)
		time.Sleep(time.Second)
		for i := range 20 {
			r.fill(fmt.Sprint("orders", i), 10, 20_000)
		}
		time.Sleep(time.Minute)
		r.stopWithinTenSeconds()
		for i := range 20 {
			r.wantDepth(fmt.Sprint("orders", i), localsqs.Depth{Visible: 10})
		}
	})
}

func TestCallsFitTheLimitOnOpenFiles(t *testing.T) {
	withRig(t, localsqs.Options{Latency: 100 * time.Millisecond}, func(t *testing.T, r *rig) {
		for i := range 100 {
			r.queue(fmt.Sprint("quiet", i), 30*time.Second, 0, 0)
		}
		r.queue("orders", 30*time.Second, 20_000, 0)
		var mu sync.Mutex
		var open, most int
		count := func(by int) {
			mu.Lock()
			defer mu.Unlock()
			open += by
			most = max(most, open)
		}
		r.intercept(func(_ string, call func() (*http.Response, error)) (*http.Response, error) {
			count(1)
			defer count(-1)
			return call()
		})
		r.limits = new(capacity.For(1<<40, 128))
		r.start()
		time.Sleep(time.Minute)
		for i := range 100 {
			r.send(fmt.Sprint("quiet", i), localsqs.Message{Body: "hello"})
		}
		time.Sleep(25 * time.Second)

		r.wantAllCaptured(20_100)
		r.stopWithinTenSeconds()
		if most > 128*5/8 || r.logged(logrus.WarnLevel, "ulimit -n") != 1 {
			t.Errorf("%d calls at once with 128 files, and the log has %v", most, r.logs.AllEntries())
		}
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
		withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
			r.queue("orders", 15*time.Second, 10, 0)
			var trickled atomic.Bool
			r.intercept(func(action string, call func() (*http.Response, error)) (*http.Response, error) {
				response, err := call()
				if err == nil && action == slowAction && !trickled.Swap(true) {
					response.Body = trickle{response.Body}
				}
				return response, err
			})
			r.start()
			time.Sleep(30 * time.Second)
			r.wantAllCaptured(10)
			if r.logged(logrus.WarnLevel, "less than 64 KiB in 10s") != 1 || r.engine.Stats()[0].Held != 0 {
				t.Errorf("a slow %s went unreported", slowAction)
			}
		})
	}
}
