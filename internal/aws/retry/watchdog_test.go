package retry

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestABodyMustKeepAMinimumRate(t *testing.T) {
	for chunk, want := range map[int]error{minProgress: nil, minProgress / 8: errTooSlow} {
		synctest.Test(t, func(t *testing.T) {
			var w Watchdog
			ctx := w.Start(t.Context(), time.Second)
			defer w.Close()
			w.Pause()
			time.Sleep(time.Hour) // a paused call does not time out

			body, server := io.Pipe()
			w.Body = body
			go func() {
				for i := 0; i < 10 && Sleep(ctx, CallTimeout/3); i++ {
					_, _ = server.Write(make([]byte, chunk))
				}
				server.CloseWithError(ctx.Err())
			}()
			if _, err := io.ReadAll(&w); !errors.Is(err, want) {
				t.Errorf("chunks of %d bytes gave %v, want %v", chunk, err, want)
			}
		})
	}
}

func TestLateHeadersAreATimeout(t *testing.T) {
	var w Watchdog
	<-w.Start(t.Context(), 0).Done()
	if err := w.Cause(context.Canceled); !errors.Is(err, errTimeout) {
		t.Errorf("got %v", err)
	}
}
