package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	region  = "us-east-1"
	fakeKey = "fake"

	tick = 50 * time.Millisecond // between the messages of quiet queues
	// stampKey opens the body of a quiet queue's message. It sorts first, so a map keeps it there.
	stampKey = `{"@sent":"`
)

// A result is what one run came to.
type result struct {
	deleted, requests int
	documents         int64 // that the HTTP sink of a load with stages was sent
	elapsed, cpu      time.Duration
	peakBytes         int
	quietWaits        []time.Duration // from the send until the document was read
}

func (r result) rate() float64 { return float64(r.deleted) / r.elapsed.Seconds() }

func (r result) documentRate() string {
	if r.documents == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f", float64(r.documents)/r.elapsed.Seconds())
}

func (r result) perMessage(format string, total float64) string {
	if r.deleted == 0 || total == 0 {
		return ""
	}
	return fmt.Sprintf(format, total/float64(r.deleted))
}

func (r result) quietWait() string {
	if len(r.quietWaits) == 0 {
		return ""
	}
	waits := slices.Sorted(slices.Values(r.quietWaits))
	return fmt.Sprintf("%d, %d ms", waits[len(waits)/2].Milliseconds(), waits[len(waits)*99/100].Milliseconds())
}

func (r *result) see(line []byte) {
	if at := bytes.Index(line[:min(len(line), 64)], []byte(stampKey)); at >= 0 {
		stamp, _, _ := bytes.Cut(line[at+len(stampKey):], []byte(`"`))
		if sent, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil {
			r.quietWaits = append(r.quietWaits, time.Since(sent))
		}
	}
}

// measure runs one consumer on a fresh server, and kills it at the end.
func measure(l load, c consumer, t trial, length time.Duration) (r result, err error) {
	if c.measure != nil {
		return c.measure(t)
	}
	server := localsqs.New(localsqs.Options{Latency: cmp.Or(l.roundTrip, usualRoundTrip), ShortReceives: l.ragged})
	defer server.Close()
	if t.endpoint, err = server.Listen("127.0.0.1:0"); err != nil {
		return r, err
	}
	var counter documentCounter
	sink := httptest.NewServer(&counter)
	defer sink.Close()
	t.counterURL = sink.URL
	samples := l.samples()
	if c.object != nil {
		bucket := httptest.NewServer(c.object)
		defer bucket.Close()
		t.objectsURL, samples = bucket.URL, []localsqs.Message{{Body: c.object.notification()}}
	}
	queues, err := l.create(server, length, samples)
	if err != nil {
		return r, err
	}
	t.queueURLs = queues.urls
	if _, err := server.CreateQueue(targetQueue, nil); err != nil {
		return r, err
	}
	if c.config != nil {
		if err := os.WriteFile(t.configPath, []byte(c.config(t)), 0o600); err != nil {
			return r, err
		}
	}
	runtime.GC() // of the last run's backlog

	cmd := c.command(t)
	cmd.Env = append(cmd.Env, environment(l, t)...)
	var logs bytes.Buffer
	cmd.Stderr = &logs
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return r, err
	}
	var attendant sync.WaitGroup
	attendant.Go(func() { c.attend(t, stdin, stdout, r.see) })

	r.deleted, r.elapsed, err = drive(server, queues, length)
	r.documents = counter.Load()
	for _, count := range server.Requests() {
		r.requests += count
	}
	var memoryErr error
	r.peakBytes, memoryErr = peakMemory(cmd.Process.Pid)
	_ = cmd.Process.Kill() // if it has ended by itself, peakMemory has said so
	attendant.Wait()
	_ = cmd.Wait()
	r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if memoryErr != nil {
		return r, fmt.Errorf("%w\n%s", memoryErr, &logs)
	}
	return r, err
}

func environment(l load, t trial) []string {
	return []string{
		"AWS_REGION=" + region, "AWS_ENDPOINT_URL=" + t.endpoint, "AWS_ACCESS_KEY_ID=" + fakeKey, "AWS_SECRET_ACCESS_KEY=" + fakeKey,
		"AWS_EC2_METADATA_DISABLED=true", "GOMEMLIMIT=" + l.memoryLimit, "PROFILES=" + t.profiles,
	}
}

// drive feeds the quiet queues until the time or the backlog is used up.
func drive(server *localsqs.Server, queues fleet, length time.Duration) (deleted int, elapsed time.Duration, err error) {
	left := func(names []string) (count int) {
		for _, name := range names {
			depth := server.Depth(name)
			count += depth.Visible + depth.InFlight
		}
		return count
	}
	began, sent := time.Now(), 0
	for now := range time.Tick(tick) {
		if elapsed = time.Since(began); elapsed >= length || len(queues.busy) > 0 && left(queues.busy) == 0 {
			break
		}
		if len(queues.quiet) > 0 && elapsed > length/5 { // the consumer has started by then
			body := stampKey + now.Format(time.RFC3339Nano) + `"}`
			if err := server.Send(queues.quiet[sent%len(queues.quiet)], localsqs.Message{Body: body}); err != nil {
				return 0, 0, err
			}
			sent++
		}
	}
	return queues.filled + sent - left(queues.busy) - left(queues.quiet), elapsed, nil
}

// peakMemory asks /proc, since getrusage would count the pages that the child had before its exec.
func peakMemory(pid int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, figure, alive := strings.Cut(string(status), "VmHWM:")
	if !alive {
		return 0, errors.New("the consumer ended before its time")
	}
	var kib int
	_, err = fmt.Sscan(figure, &kib)
	return kib << 10, err
}
