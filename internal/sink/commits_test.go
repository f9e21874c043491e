package sink_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"source-sqs/internal/sink"
)

const commitAge = 10 * time.Second

// A table is a stage that commits. Its log has a document as "stored" once it is staged.
type table struct {
	*stage
	stageTakes time.Duration
	commit     func(ctx context.Context, attempt int) error

	attempts []commitAttempt
}

type commitAttempt struct {
	id    uuid.UUID
	names string
}

// stagedNames has a duplicate wherever a name ends in "!".
type stagedNames []string

func (s stagedNames) Duplicate(n int) bool { return strings.HasSuffix(s[n], "!") }

func newTable() *table {
	d := &table{stage: newStage(), commit: func(context.Context, int) error { return nil }}
	d.traits.FlushAge, d.traits.Committer = commitAge, d
	return d
}

func (d *table) Stage(ctx context.Context, batch *sink.Batch) (sink.Staged, error) {
	if err := pause(ctx, d.stageTakes); err != nil {
		return nil, err
	}
	return stagedNames(strings.Fields(string(batch.Lines()))), d.Write(ctx, batch)
}

func (d *table) Commit(ctx context.Context, id uuid.UUID, staged []sink.Staged) error {
	var names []string
	for _, batch := range staged {
		names = append(names, batch.(stagedNames)...)
	}
	d.mu.Lock()
	d.attempts = append(d.attempts, commitAttempt{id, strings.Join(names, " ")})
	attempt := len(d.attempts)
	d.mu.Unlock()
	return d.commit(ctx, attempt)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *table) add(t *testing.T, layer *sink.Batcher, queue, names string) {
	t.Helper()
	items := d.items(names)
	for i := range items {
		items[i].QueueURL = queue
	}
	if err := layer.Write(t.Context(), items); err != nil {
		t.Fatal(err)
	}
}

func (d *table) attempted() []commitAttempt {
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.attempts)
}

// commitsAfter lets time pass, and checks the documents of every attempt at a commit so far.
func (d *table) commitsAfter(t *testing.T, wait time.Duration, want ...string) {
	t.Helper()
	time.Sleep(wait)
	var got []string
	for _, attempt := range d.attempted() {
		got = append(got, attempt.names)
	}
	if !slices.Equal(got, want) {
		t.Errorf("commits: %q, want %q", got, want)
	}
}

func TestDocumentsCountOnlyOnceTheirCommitSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.commit = func(ctx context.Context, _ int) error { return pause(ctx, 5*time.Second) }
		layer := d.start(t, sink.Options{}, "A B! C")
		d.after(t, commitAge+time.Second, map[string]string{"stored": "A B! C", "committed": ""})
		if layer.Stored() != 0 {
			t.Errorf("%d stored before the commit", layer.Stored())
		}
		d.after(t, 4*time.Second, map[string]string{"committed": "A B! C"})
		if layer.Stored() != 2 || layer.DuplicatesSkipped() != 1 {
			t.Errorf("%d stored and %d skipped, want 2 and 1", layer.Stored(), layer.DuplicatesSkipped())
		}
		layer.Flush()
		d.commitsAfter(t, time.Hour, "A B! C")
	})
}

func TestATrickleOfMixedQueuesGetsOneCommitInAFlushAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.Writers, d.stageTakes = 1, 300*time.Millisecond
		layer := d.start(t, sink.Options{}, "A")
		for _, name := range []string{"a1", "B", "b1", "C", "c1"} {
			time.Sleep(3 * time.Second)
			d.add(t, layer, "other", name)
		}
		d.commitsAfter(t, 0, "A B a1 b1")
		d.commitsAfter(t, 8*time.Second, "A B a1 b1", "C c1")
	})
}

func TestFullBatchesWaitForTheFlushAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.FlushRecords = 2
		layer := d.start(t, sink.Options{}, "A B")
		time.Sleep(4 * time.Second)
		d.add(t, layer, "other", "C D")
		d.after(t, 5*time.Second, map[string]string{"stored": "A B C D", "committed": ""})
		d.commitsAfter(t, time.Second, "A B C D")
	})
}

func TestAFIFOBacklogIsCommittedAtOnceWithoutCuttingOtherBatches(t *testing.T) {
	const backlog = "a0 a1 a2 a3 a4 a5 a6 a7 a8 a9"
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.MaxRecords = 3
		d.add(t, d.start(t, sink.Options{}, "A"), "other", backlog)
		d.commitsAfter(t, 200*time.Millisecond, backlog)
	})
}

func TestAFlushCommitsWhatIsStagedBeingStagedAndPending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.FlushRecords, d.traits.Writers, d.stageTakes = 2, 1, 500*time.Millisecond
		layer := d.start(t, sink.Options{}, "A B")
		time.Sleep(time.Second)
		d.add(t, layer, "other", "C D")
		d.add(t, layer, "other", "E")
		layer.Flush()
		d.commitsAfter(t, time.Second, "A B C D E")
	})
}

func TestFlushingAQueueCommitsOnlyIfItHasRecords(t *testing.T) {
	for name, wait := range map[string]time.Duration{"being staged": 500 * time.Millisecond, "staged": 2 * time.Second} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := newTable()
				d.traits.FlushRecords, d.stageTakes = 1, time.Second
				layer := d.start(t, sink.Options{}, "")
				d.add(t, layer, "busy", "A")
				layer.FlushQueue("idle")
				d.commitsAfter(t, wait/2)
				layer.FlushQueue("idle")
				d.commitsAfter(t, wait/2)
				layer.FlushQueue("busy")
				d.commitsAfter(t, 500*time.Millisecond, "A")
			})
		})
	}
}

func TestABatchThatCannotBeStagedDoesNotHoldUpACommitOrClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.FlushRecords = 1
		d.write = func(batch *sink.Batch) error {
			if string(batch.Records[0].Document) == "A" {
				return errAway
			}
			return nil
		}
		layer := d.start(t, sink.Options{}, "A")
		d.add(t, layer, "other", "B")
		d.commitsAfter(t, commitAge+2*time.Second, "B")
		d.add(t, layer, "other", "C")
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		if err := layer.Close(ctx); err != nil {
			t.Error(err)
		}
		d.after(t, 0, map[string]string{"committed": "B C"})
	})
}

func TestStagingHalvesABatchToFindARejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.write = blaming("a2")
		d.start(t, sink.Options{}, "a1 a2 a3 B")
		d.after(t, commitAge, map[string]string{"committed": "a1 B", "declined": "a2 a3"})
		d.commitsAfter(t, 0, "a1 B")
	})
}

func TestAFailedCommitIsRepeatedAndRejectsNothing(t *testing.T) {
	for name, failure := range map[string]error{"transient": errAway, "permanent": sink.Permanent(errAway)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d, recovers := newTable(), time.Now().Add(time.Minute)
				d.commit = func(context.Context, int) error {
					if time.Now().Before(recovers) {
						return failure
					}
					return nil
				}
				layer := d.start(t, sink.Options{MaxRetries: new(0), DeadLetters: deadLetters{d.stage}}, "A")
				time.Sleep(15 * time.Second)
				d.add(t, layer, "other", "B")
				d.after(t, commitAge, map[string]string{"stored": "A B", "committed": ""})
				if problem := layer.Condition().Latest; !errors.Is(layer.LastError(), errAway) || problem == nil || !errors.Is(problem.Err, errAway) {
					t.Errorf("after staging succeeded, the last error is %v and the latest problem %v", layer.LastError(), problem)
				}
				d.after(t, time.Minute, map[string]string{"committed": "A B", "buried": "", "declined": ""})
				if attempts := slices.Compact(d.attempted()); len(attempts) != 2 || attempts[0].id == attempts[1].id || layer.LastError() != nil {
					t.Errorf("distinct commits: %v; last error: %v", attempts, layer.LastError())
				}
			})
		})
	}
}

func TestACommitThatHangsTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.commit = func(ctx context.Context, attempt int) error { return pause(ctx, time.Duration(2-attempt)*time.Hour) }
		layer := d.start(t, sink.Options{WriteTimeout: 5 * time.Second}, "A")
		d.commitsAfter(t, commitAge+6*time.Second, "A", "A")
		if problem := layer.Condition().Latest; problem == nil || !strings.Contains(problem.Err.Error(), "raise sink.write_timeout") {
			t.Errorf("the latest problem is %v", problem)
		}
	})
}

func TestAPermanentFailureToCommitEndsAnAttendedOrUncheckedSink(t *testing.T) {
	for _, attended := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			d := newTable()
			d.traits.UncheckedWrites = !attended
			d.commit = func(context.Context, int) error { return sink.Permanent(errAway) }
			layer := d.start(t, sink.Options{Attended: attended}, "A")
			<-layer.Done()
			if err := layer.Close(t.Context()); !errors.Is(err, errAway) {
				t.Errorf("Close returned %v", err)
			}
			d.after(t, 0, map[string]string{"committed": "", "declined": ""})
		})
	}
}

func TestManyRecordsAreCommittedEarlyAndBoundStaging(t *testing.T) {
	const batch, firstCommit, staged = 10_000, 2, 4
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.Writers, d.stageTakes = 1, time.Millisecond
		d.commit = func(context.Context, int) error { return errAway }
		layer, items := d.start(t, sink.Options{}, ""), d.items(strings.Repeat("A ", batch))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		taken := 0
		for layer.Write(ctx, items) == nil {
			taken++
		}
		if want := firstCommit + staged + 1; taken != want { // and one is pending
			t.Errorf("it took %d batches, want %d", taken, want)
		}
		if attempts := d.attempted(); len(attempts) == 0 || strings.Count(attempts[0].names, "A") != firstCommit*batch {
			t.Errorf("no commit of %d records began", firstCommit*batch)
		}
	})
}

func TestABacklogIsCommittedAtMostTwiceASecondUntilStagingIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		layer, items := d.start(t, sink.Options{}, ""), d.items(strings.Repeat("A ", 15_000))
		for _, want := range []int{1, 1, 2, 2} {
			if err := layer.Write(t.Context(), items); err != nil {
				t.Fatal(err)
			}
			time.Sleep(240 * time.Millisecond)
			if got := len(d.attempted()); got != want {
				t.Errorf("%d commits began, want %d", got, want)
			}
		}
	})
}

func TestCloseMakesOneLastCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		d.traits.FlushRecords, d.stageTakes = 2, 100*time.Millisecond
		layer := d.start(t, sink.Options{}, "A B")
		time.Sleep(time.Second)
		d.add(t, layer, "other", "C")
		if err := layer.Close(t.Context()); err != nil {
			t.Error(err)
		}
		d.commitsAfter(t, 0, "A B C")
	})
}

func TestARateLimitsStagingAndDoesNotMultiplyCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newTable()
		layer := sink.New(d, sink.Options{Rate: 10})
		d.add(t, layer, "other", strings.Repeat("A ", 400))
		time.Sleep(25 * time.Second)
		if staged := len(d.named("stored")); staged != 200 {
			t.Errorf("%d staged in 25 seconds", staged)
		}
		time.Sleep(20 * time.Second)
		if commits := len(d.attempted()); commits > 4 || len(d.batches) != 4 || layer.Stored() != 400 {
			t.Errorf("%d stored in %d files and %d commits", layer.Stored(), len(d.batches), commits)
		}
		if err := layer.Close(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestAFailureToFinishIsOnlyAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, calls := newTable(), 0
		d.traits.Finish = func(context.Context) error { calls++; return fmt.Errorf("compacting: %w", errAway) }
		log, logged := logtest.NewNullLogger()
		layer := d.start(t, sink.Options{Log: log}, "A")
		if err := layer.Close(t.Context()); err != nil {
			t.Error(err)
		}
		signalled, cancel := context.WithCancel(t.Context())
		cancel()
		layer.Finish(signalled)
		layer.Finish(t.Context())
		if calls != 1 || len(logged.Entries) != 1 || logged.LastEntry().Level != logrus.WarnLevel {
			t.Errorf("%d calls logged %v", calls, logged.Entries)
		}
	})
}
