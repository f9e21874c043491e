package file

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"source-sqs/internal/config"
)

const leftName = "20200102T030405.000006Z-0123456789abcdef.jsonl"

func TestStartFinishesWhatWasLeft(t *testing.T) {
	zeros, valid, next := strings.Repeat("\x00", 5000), lines(0, 3), lines(3, 4)
	for name, left := range map[string]struct{ extension, valid, tail, aside string }{
		"empty":               {},
		"only half a line":    {tail: `{"n"`},
		"whole":               {valid: valid},
		"no newline":          {valid: valid, tail: `{"n":3}`},
		"zeros":               {valid: valid, tail: zeros},
		"a hole":              {valid: valid, aside: `{"n` + zeros + "\":3}\n" + next},
		"stale blocks":        {valid: valid, aside: "12\nwords\n"},
		"gzip, half a member": {extension: ".gz", tail: member(next)[:15]},
		"gzip, no trailer":    {extension: ".gz", valid: member(valid), tail: member(next)[:len(member(next))-8]},
		"gzip, a hole":        {extension: ".gz", valid: member(valid), aside: zeros + member(next)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			final := filepath.Join(dir, leftName+left.extension)
			must(t, os.WriteFile(final+".unfinished", []byte(left.valid+left.tail+left.aside), 0o600))
			start(t, dir, config.Sink{})
			want := valid
			if left.valid == "" {
				want = ""
			}
			wantFinished(t, dir, want)
			if aside, _ := os.ReadFile(final + ".damaged"); string(aside) != left.aside {
				t.Errorf("set aside %q, want %q", aside, left.aside)
			}
		})
	}
}

func TestManyStartAtOnceAfterADeath(t *testing.T) {
	inBothFormats(t, func(t *testing.T, c config.Sink) {
		dir := t.TempDir()
		for n := range 10 {
			p := start(t, dir, c)
			p.commit(n*10, n*10+10)
			path := p.die()
			must(t, os.Rename(path, path+".hidden")) // from the next round's start
		}
		for _, path := range glob(t, dir, "*.hidden") {
			must(t, os.Rename(path, strings.TrimSuffix(path, ".hidden")))
		}
		var starts sync.WaitGroup
		for range 4 {
			starts.Go(func() {
				for _, entry := range start(t, dir, c).logs.AllEntries() {
					if !strings.HasPrefix(entry.Message, "Finished") {
						t.Error(entry.Message)
					}
				}
			})
		}
		starts.Wait()
		wantFinished(t, dir, lines(0, 100))
	})
}

func TestLiveFileIsLeftUntilItsWriterDies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first := start(t, dir, config.Sink{})
		first.commit(0, 3)
		second := start(t, dir, config.Sink{})
		if got := finished(t, dir); got != "" {
			t.Errorf("a live process's file was finished: %q", got)
		}
		first.die()
		time.Sleep(sweepInterval)
		second.commit(3, 6)
		second.stop()
		wantFinished(t, dir, lines(0, 6))
	})
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	names := []string{
		"notes.jsonl.unfinished", "x" + leftName + ".unfinished", leftName + ".unfinished.bak",
		leftName, leftName + ".unfinished", // finishing the one would overwrite the other
	}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	start(t, dir, config.Sink{}).wantLogged("is there too")
	for _, name := range names {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != name {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
}

type format struct {
	scan   func(io.Reader) (int64, bool, error)
	encode func(string) string
}

func formats() []format {
	return []format{{scanLines, func(text string) string { return text }}, {scanMembers, member}}
}

func TestScanAtEveryCut(t *testing.T) {
	for _, f := range formats() {
		first, second := f.encode(lines(0, 40)), f.encode(`{"text":"`+strings.Repeat("ab}", 99)+"\"}\n")
		for cut := range len(second) {
			valid, damaged, err := f.scan(strings.NewReader(first + second[:cut]))
			if valid != int64(len(first)) || damaged || err != nil {
				t.Errorf("%q: got %d, %t, %v; want %d", second[:cut], valid, damaged, err, len(first))
			}
		}
	}
}

func TestScanDoesNotTakeAFailedReadForTheEnd(t *testing.T) {
	for _, f := range formats() {
		_, _, err := f.scan(io.MultiReader(strings.NewReader(f.encode(lines(0, 3))), iotest.ErrReader(syscall.EIO)))
		if !errors.Is(err, syscall.EIO) {
			t.Errorf("got %v", err)
		}
	}
}

// Whatever follows the committed lines, they are kept, and all that is kept can be read.
func FuzzScan(f *testing.F) {
	for _, tail := range []string{"", "\x00\x00\n", `{"n":`, lines(7, 9), member(lines(7, 9)), member("")[:12]} {
		f.Add(uint8(2), tail)
	}
	one, zipped := lines(0, 2), member(lines(0, 2))
	f.Fuzz(func(t *testing.T, batches uint8, tail string) {
		keep := func(scan func(io.Reader) (int64, bool, error), batch string) string {
			committed := strings.Repeat(batch, int(batches%4))
			valid, _, err := scan(strings.NewReader(committed + tail))
			if err != nil || valid < int64(len(committed)) {
				t.Fatalf("kept %d bytes of %d committed (%v)", valid, len(committed), err)
			}
			kept := (committed + tail)[:valid]
			if again, damaged, _ := scan(strings.NewReader(kept)); again != valid || damaged {
				t.Fatalf("a second recovery keeps %d bytes of %d", again, valid)
			}
			return kept
		}
		for line := range strings.Lines(keep(scanLines, one)) {
			if !strings.HasSuffix(strings.TrimSpace(line), "}") || !strings.HasSuffix(line, "\n") || strings.Contains(line, "\x00") {
				t.Errorf("kept %q", line)
			}
		}
		if kept := keep(scanMembers, zipped); kept != "" {
			if _, err := gunzip([]byte(kept)); err != nil {
				t.Errorf("kept %q: %v", kept, err)
			}
		}
	})
}
