package capture_test

import (
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/localsqs"
)

func TestStopLeavesNothingHidden(t *testing.T) {
	for name, prepare := range map[string]func(*testSink){
		"prompt sink":  func(*testSink) {},
		"slow sink":    func(s *testSink) { s.delay = 2 * time.Second },
		"stalled sink": func(s *testSink) { s.delay = time.Hour },
		"full sink":    func(s *testSink) { s.blocked = make(chan struct{}) },
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
				f.queue("orders", 2*time.Second, 3000, 0)
				f.queue("ledger.fifo", time.Hour, 3000, 10)
				prepare(f.sink)
				f.start()
				time.Sleep(130 * time.Millisecond)
				f.stopWithinTenSeconds()

				committed, _ := f.sink.commits()
				standard, fifo := f.server.Depth("orders"), f.server.Depth("ledger.fifo")
				if standard.InFlight+fifo.InFlight > 0 || standard.Visible+fifo.Visible != 6000-committed {
					t.Errorf("%d committed, leaving %+v and %+v", committed, standard, fifo)
				}
			})
		})
	}
}

func TestStopDoesNotWaitForASilentServer(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 100, 0)
		f.sink.delay = 3 * time.Second
		f.start()
		time.Sleep(time.Second)
		f.server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: true} })
		f.stopWithinTenSeconds()
		if f.logged(logrus.WarnLevel, "100 messages were neither deleted nor released") != 1 {
			t.Error("no warning of what will be delivered again")
		}
	})
}

func TestSinkThatIsDoneStopsTheCapture(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", time.Hour, 100, 0)
		f.sink.delay = time.Hour
		f.start()
		time.Sleep(time.Second)
		close(f.sink.done)
		if err := f.wait(); err != nil {
			t.Fatal(err)
		}
		f.wantDepth("orders", localsqs.Depth{Visible: 100})
	})
}

// The ten seconds are on the virtual clock.
func (f *fixture) stopWithinTenSeconds() {
	f.t.Helper()
	f.stop()
	stopped := time.Now()
	if err := f.wait(); err != nil {
		f.t.Fatal(err)
	}
	if took := time.Since(stopped); took >= 10*time.Second {
		f.t.Errorf("stopping took %v", took)
	}
}
