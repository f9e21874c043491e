package sink_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/logging"
	"source-sqs/internal/sink"
)

func TestWritesAreLoggedAtDebugLevel(t *testing.T) {
	for level, want := range map[string]int{"debug": 2, "info": 0} {
		inBubble(t, level, func(t *testing.T, s *stage) {
			s.write = func(*sink.Batch) error {
				if len(s.batches) == 1 {
					return errAway
				}
				return nil
			}
			var out bytes.Buffer
			layer := s.start(t, sink.Options{Log: logging.New(&out, "json", level)}, "SECRET")
			s.after(t, time.Minute, map[string]string{"committed": "SECRET"})
			_ = layer.Close(t.Context())
			log := out.String()
			if strings.Count(log, `"bytes":7,"count":1,"duration"`) != want || strings.Count(log, `"attempt":2`) != want/2 ||
				strings.Count(log, `"sink":"test"`) != want+2 || strings.Contains(log, "SECRET") {
				t.Errorf("the log is:\n%s", log)
			}
		})
	}
}

func TestAHangIsLoggedOnceAndSoIsItsEnd(t *testing.T) {
	inBubble(t, "two slow attempts", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error {
			if time.Sleep(20 * time.Second); len(s.batches) == 1 {
				return errAway
			}
			return nil
		}
		var out bytes.Buffer
		layer := s.start(t, sink.Options{Log: logging.New(&out, "json", "info")}, "A")
		s.after(t, 2*time.Minute, map[string]string{"committed": "A"})
		_ = layer.Close(t.Context())
		if log := out.String(); strings.Count(log, "The sink has not answered for 12s") != 1 || strings.Count(log, "The sink answers again") != 1 {
			t.Errorf("the log is:\n%s", log)
		}
	})
}
