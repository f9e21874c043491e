// Command soak runs the built binary for minutes on the embedded server, through faults of
// SQS and of the sink. It fails if a message is lost, or if memory, goroutines or open files
// grow. It needs Linux.
//
//	go run ./tests/soak [-for 10m]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/sqs/localsqs"
)

// drainTime outlasts a hung call and an expired visibility timeout, one after the other.
const drainTime = 2 * time.Minute

func main() {
	length := flag.Duration("for", 10*time.Minute, "how long messages are sent; draining and resting take two minutes more")
	flag.Parse()
	if shortest := parts * outagePeriod; *length < shortest {
		log.Fatalf("-for must be at least %s, so that each part of the run has an outage", shortest)
	}
	if err := soak(*length); err != nil {
		log.Fatal(err)
	}
}

// soak keeps its folder, with the log and the dead letters, only if it fails.
func soak(length time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	folder, err := os.MkdirTemp("", "source-sqs-soak")
	if err != nil {
		return err
	}
	if err := soakIn(ctx, folder, length); err != nil {
		return fmt.Errorf("%w\nthe capture's log is in %s", err, folder)
	}
	return os.RemoveAll(folder)
}

func soakIn(ctx context.Context, folder string, length time.Duration) error {
	server := localsqs.New(localsqs.Options{Latency: 10 * time.Millisecond, ShortReceives: 0.1, Duplicates: 0.001})
	front, pool := httptest.NewUnstartedServer(server), newPool()
	front.Config.ConnState = pool.track
	front.Start()
	defer front.Close()
	defer server.Close()
	if err := createQueues(server); err != nil {
		return err
	}
	store := newStore()
	sink := httptest.NewServer(store)
	defer sink.Close()
	var exports, faults atomic.Int64
	agent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { exports.Add(1) }))
	defer agent.Close()

	letters := filepath.Join(folder, "letters")
	capture, err := startCapture(ctx, folder, front.URL, agent.URL, append(queueNames(), "--sink", sink.URL, "--dlq", "file:"+letters))
	if err != nil {
		return err
	}
	defer capture.kill()

	var h history
	meter := sampler{capture.metricsURL, pool}
	if h.before, err = meter.takeAfter(ctx, 3*time.Second); err != nil {
		return err
	}
	server.Intercept(transientFaults(&faults))
	running, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	work, running := errgroup.WithContext(running)
	var sent int
	work.Go(func() (err error) { sent, err = send(running, server); return err })
	work.Go(func() (err error) { h.loaded, err = meter.watch(running); return err })
	work.Go(func() error { store.failNowAndThen(running); return nil })
	if err := errors.Join(work.Wait(), ctx.Err()); err != nil {
		return err
	}
	server.Intercept(nil)
	if err := awaitEmpty(ctx, server); err != nil {
		return err
	}
	h.after, err = meter.takeAfter(ctx, restTime)
	if err := errors.Join(err, capture.stop()); err != nil {
		return err
	}

	total, err := store.account(sent, letters)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %s.\n%d faults of SQS, %d outages of the sink, %d Data Streams exports.\n\n",
		length, total, faults.Load(), store.outages, exports.Load())
	failures := []error{h.checkGrowth(os.Stdout)}
	if len(total.lost) > 0 {
		failures = append(failures, fmt.Errorf("%d messages were lost, the first being number %d", len(total.lost), total.lost[0]))
	}
	if exports.Load() == 0 {
		failures = append(failures, errors.New("the agent was sent nothing"))
	}
	return errors.Join(failures...)
}

func awaitEmpty(ctx context.Context, server *localsqs.Server) error {
	deadline := time.Now().Add(drainTime)
	for _, queue := range queueNames() {
		for server.Depth(queue) != (localsqs.Depth{}) {
			if time.Now().After(deadline) || ctx.Err() != nil {
				return fmt.Errorf("%s did not drain once the faults had ended: it holds %+v", queue, server.Depth(queue))
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}
