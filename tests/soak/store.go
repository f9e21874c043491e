package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	outagePeriod = 20 * time.Second
	outageLength = 5 * time.Second
)

type document struct {
	N      int
	Poison bool
}

// A store is the far end of an HTTP sink. It rejects a batch that has poison in it.
type store struct {
	mu      sync.Mutex
	copies  map[int]int // by a message's number
	down    bool
	outages int
}

func newStore() *store { return &store{copies: map[int]int{}} }

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var batch []int
	status := http.StatusOK
	for lines := json.NewDecoder(r.Body); lines.More(); {
		var d document
		if err := lines.Decode(&d); err != nil {
			panic(http.ErrAbortHandler)
		}
		if batch = append(batch, d.N); d.Poison {
			status = http.StatusUnprocessableEntity
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.down && s.outages%2 == 0:
		panic(http.ErrAbortHandler) // every other outage drops connections
	case s.down:
		status = http.StatusServiceUnavailable
	case status == http.StatusOK:
		for _, n := range batch {
			s.copies[n]++
		}
	}
	w.WriteHeader(status)
}

// failNowAndThen leaves the store up when ctx ends.
func (s *store) failNowAndThen(ctx context.Context) {
	for pause(ctx, outagePeriod-outageLength) {
		s.setDown(true)
		pause(ctx, outageLength)
		s.setDown(false)
	}
}

func (s *store) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down = down; down {
		s.outages++
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// A tally says what became of the messages.
type tally struct {
	sent, stored, deadLettered, repeats int
	lost                                []int
}

func (t tally) String() string {
	return fmt.Sprintf("%d messages sent, %d stored, %d dead-lettered, %d lost; %d repeats", t.sent, t.stored, t.deadLettered, len(t.lost), t.repeats)
}

// account looks for each message in the store and in a folder of dead letters.
func (s *store) account(sent int, folder string) (tally, error) {
	letters, err := readLetters(folder)
	s.mu.Lock()
	defer s.mu.Unlock()
	t := tally{sent: sent, stored: len(s.copies), deadLettered: len(letters)}
	for n := range sent {
		if copies := s.copies[n] + letters[n]; copies == 0 {
			t.lost = append(t.lost, n)
		} else {
			t.repeats += copies - 1
		}
	}
	return t, err
}

// readLetters counts the letters of each message.
func readLetters(folder string) (map[int]int, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "dlq-*.json"))
	if err != nil {
		return nil, err
	}
	copies := map[int]int{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var letters []struct{ FailedData struct{ Document document } }
		if err := json.Unmarshal(content, &letters); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, letter := range letters {
			copies[letter.FailedData.Document.N]++
		}
	}
	return copies, nil
}
