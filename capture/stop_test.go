package capture_test

import (
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/sqs/localsqs"
)

func TestStopLeavesNothingHidden(t *testing.T) {
	for name, prepare := range map[string]func(*testSink){
		"prompt sink":  func(*testSink) {},
		"slow sink":    func(s *testSink) { s.delay = 2 * time.Second },
		"stalled sink": func(s *testSink) { s.delay = time.Hour },
		"full sink":    func(s *testSink) { s.blocked = make(chan struct{}) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
				r.queue("orders", 2*time.Second, 3000, 0)
				r.queue("ledger.fifo", time.Hour, 3000, 10)
				prepare(r.sink)
				r.start()
				time.Sleep(130 * time.Millisecond)
				r.stopWithinTenSeconds()

				committed, _ := r.sink.commits()
				standard, fifo := r.server.Depth("orders"), r.server.Depth("ledger.fifo")
				if standard.InFlight+fifo.InFlight > 0 || standard.Visible+fifo.Visible != 6000-committed {
					t.Errorf("%d committed, leaving %+v and %+v", committed, standard, fifo)
				}
			})
		})
	}
}

func TestStopDoesNotWaitForASilentServer(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 100, 0)
		r.sink.delay = 3 * time.Second
		r.start()
		time.Sleep(time.Second)
		r.server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: true} })
		r.stopWithinTenSeconds()
		if r.logged(logrus.WarnLevel, "100 messages were neither deleted nor released") != 1 {
			t.Error("no warning of what will be delivered again")
		}
	})
}

func TestSinkThatIsDoneStopsTheCapture(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", time.Hour, 100, 0)
		r.sink.delay = time.Hour
		r.start()
		time.Sleep(time.Second)
		close(r.sink.done)
		if err := r.wait(); err != nil {
			t.Fatal(err)
		}
		r.wantDepth("orders", localsqs.Depth{Visible: 100})
	})
}

// The ten seconds are on the virtual clock.
func (r *rig) stopWithinTenSeconds() {
	r.t.Helper()
	r.stop()
	stopped := time.Now()
	if err := r.wait(); err != nil {
		r.t.Fatal(err)
	}
	if took := time.Since(stopped); took >= 10*time.Second {
		r.t.Errorf("stopping took %v", took)
	}
}
