package jq

import (
	"context"
	"math/rand/v2"
	"reflect"
	"runtime"
	"time"
	"weak"

	"github.com/itchyny/gojq"

	"source-sqs/internal/capacity"
)

// The limits of one run grow with its document, so that ordinary work on a large one passes.
const (
	baseSteps     = 5_000_000
	stepsPerByte  = 32
	baseMemory    = 24 << 20
	memoryPerByte = 16
	maxDuration   = 2 * time.Minute // for slow steps, which the count of steps misses

	bytesPerStep  = 64       // copying or scanning this much counts as a step
	digitsPerStep = 16       // parsing this many counts as a step
	stopInterval  = 32       // steps between checks of the context, since a step can take as long as a scan of the document
	checkInterval = 1024     // steps between checks of the limits
	sampleBytes   = 16 << 10 // the mean distance between sampled allocations
	largeMemory   = 4 << 20  // a run that holds more takes it from the memory that runs share
)

// A budget stops a run that takes too many steps or holds too much memory. It is the
// run's context: gojq calls Done before each step, so an expression cannot catch the error.
//
// Guards report each value that the run allocates. A sample of them is kept as weak pointers,
// so that memory which the run has dropped does not count against it.
type budget struct {
	context.Context
	documentSize int
	limit, small int // the most that a run may hold, and the most without taking it from memory
	memory       Memory
	taken        capacity.Hold
	running      semaphore // the program's, while this call counts in it
	usage
}

type usage struct {
	outputs   gojq.Iter
	err       error
	steps     int
	ticks     uint // steps of the interpreter itself
	nextCheck int
	deadline  time.Time

	tree       int // bytes in the decoded document
	held       int // bytes in samples, and in arrays that are being collected
	stacks     int // bytes in the interpreter at the last check
	unsampled  int // bytes allocated since the last sample
	nextSample int
	collected  int // bytes that were in use after the last garbage collection
	samples    map[weak.Pointer[byte]]int
	random     rand.PCG
	iterations []iteration

	interpolating int            // bytes of the string that is being put together
	patterns      map[string]int // the program sizes of regular expressions that were computed
	patternBytes  int
}

// An iteration is a running `.[]`, for which gojq keeps a copy of the elements.
type iteration struct{ forks, total int }

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (b *budget) start(code *gojq.Code, document []byte, fields fieldSet) error {
	b.usage = usage{nextCheck: checkInterval, nextSample: sampleBytes}
	if b.admit(document, fields); b.err != nil {
		return b.err
	}
	b.outputs = code.RunWithContext(b, decodeFields(document, fields), b)
	return nil
}

func (b *budget) Done() <-chan struct{} {
	if b.ticks++; b.ticks%stopInterval == 0 && b.err == nil {
		b.err = b.Context.Err()
	}
	if b.spend(1) {
		return nil
	}
	return closed
}

func (b *budget) Err() error { return b.err }

// spend counts steps, and reports whether the run may go on.
func (b *budget) spend(steps int) bool {
	if b.steps += steps; b.steps >= b.nextCheck && b.err == nil {
		b.check()
	}
	return b.err == nil
}

func (b *budget) check() {
	b.nextCheck = b.steps + checkInterval
	if b.deadline.IsZero() {
		b.deadline = time.Now().Add(maxDuration)
	}
	switch limit := baseSteps + stepsPerByte*b.documentSize; {
	case b.Context.Err() != nil:
		b.err = b.Context.Err()
	case b.steps > limit:
		b.err = rejectf("the expression took more than the limit of %d million steps; check it for an endless loop", limit/1e6)
	case time.Now().After(b.deadline):
		b.err = rejectf("the expression ran longer than the limit of %.0f seconds", maxDuration.Seconds())
	default:
		b.stacks = b.interpreterMemory()
		b.require(0)
	}
}

func (b *budget) memoryLimit() int { return baseMemory + memoryPerByte*b.documentSize }

// require stops the run unless it has room for size more bytes.
func (b *budget) require(size int) {
	if b.err != nil {
		return
	}
	limit := min(b.memoryLimit(), b.limit-b.tree)
	needed := size + b.stacks
	if needed <= limit {
		b.reserve(b.tree + min(needed+b.held, limit))
	}
	if needed+b.held <= limit || b.err != nil {
		return
	}
	// A run that stays close to the limit is stopped, or it would collect garbage at every step.
	if needed <= limit && needed+b.held-b.collected > limit/8 {
		runtime.GC() // only a collection shows which values the run still holds
		for pointer, size := range b.samples {
			if pointer.Value() == nil {
				b.held -= size
				delete(b.samples, pointer)
			}
		}
		b.collected = needed + b.held
	}
	switch {
	case needed+b.held <= limit:
	case limit < b.memoryLimit():
		b.err = rejectf("the expression %s, or have it build less", capacity.Shortage(b.limit))
	default:
		b.err = rejectf("the expression needs more than the limit of %d MiB of memory", limit>>20)
	}
}

// hold counts size bytes until the run ends.
func (b *budget) hold(size int) {
	b.held += size
	b.require(0)
}

func (b *budget) stopTooDeep() {
	if b.err == nil {
		b.err = rejectf("the expression built a value nested deeper than the limit of %d levels", maxValueDepth)
	}
}

// allocated counts size bytes for as long as value is in use.
func (b *budget) allocated(value any, size int) {
	b.unsampled += size
	if b.unsampled >= b.nextSample {
		if pointer := address(value); pointer != nil {
			b.sample(weak.Make(pointer))
		}
	}
	b.spend(size / bytesPerStep)
}

func (b *budget) sample(pointer weak.Pointer[byte]) {
	if b.samples == nil {
		b.samples = map[weak.Pointer[byte]]int{}
	}
	// A function may return a value that was counted before.
	if growth := b.unsampled - b.samples[pointer]; growth > 0 {
		b.samples[pointer] += growth
		b.held += growth
	}
	// A fixed distance could fall on the same value in every turn of a loop.
	b.unsampled, b.nextSample = 0, int(b.random.Uint64()%(2*sampleBytes))
	b.require(0)
}

// address returns where a string, array, object or big integer is stored, or nil.
func address(value any) *byte {
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Pointer, v.Kind() == reflect.Map,
		(v.Kind() == reflect.String || v.Kind() == reflect.Slice) && v.Len() > 0:
		return (*byte)(v.UnsafePointer())
	default:
		return nil
	}
}

// interpreterMemory measures gojq's stacks, which recursion fills and which it does not export.
// They count twice, because each is copied when it grows.
func (b *budget) interpreterMemory() (size int) {
	env := reflect.ValueOf(b.outputs).Elem()
	for i := range env.NumField() { //nolint:modernize // Fields also builds a description of each field, on a hot path
		field := env.Field(i)
		if field.Kind() == reflect.Pointer {
			field = field.Elem().FieldByName("data")
		}
		if field.Kind() == reflect.Slice {
			size += 2 * field.Cap() * int(field.Type().Elem().Size())
		}
	}
	return size + b.iterationMemory(b.forks())
}

func (b *budget) forks() int { return reflect.ValueOf(b.outputs).Elem().FieldByName("forks").Len() }

// iterationMemory first forgets the iterations that have ended, and have taken their forks with them.
func (b *budget) iterationMemory(forks int) int {
	for ; len(b.iterations) > 0; b.iterations = b.iterations[:len(b.iterations)-1] {
		if last := b.iterations[len(b.iterations)-1]; last.forks < forks {
			return last.total
		}
	}
	return 0
}

func (b *budget) startIteration(size int) {
	b.require(size)
	forks := b.forks()
	total := b.iterationMemory(forks) + size
	b.iterations = append(b.iterations, iteration{forks, total})
	b.spend(size / bytesPerStep)
}
