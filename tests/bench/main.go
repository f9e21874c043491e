// Command bench measures the built binary on the embedded server, beside a plain
// SDK consumer, and prints a table. It needs Linux, and an otherwise idle machine.
//
//	go run ./tests/bench [-for 5s] [-rounds 3] [-only REGEXP] [-binary FILE] [-profiles DIR] [LOAD...]
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// options are the flags of a benchmark.
type options struct {
	length           time.Duration
	rounds           int
	only             regexp.Regexp
	binary, profiles string
}

func (o options) profileFolder(l load, position int) string {
	if o.profiles == "" {
		return ""
	}
	return filepath.Join(o.profiles, fmt.Sprint(l.name, "-", position+1))
}

func main() {
	var o options
	flag.DurationVar(&o.length, "for", 5*time.Second, "how long each run lasts, start-up included; a command runs to its end")
	flag.IntVar(&o.rounds, "rounds", 3, "runs of each load; the one with the median rate is shown")
	flag.TextVar(&o.only, "only", regexp.MustCompile(""), "run only the consumers and commands whose names match this `expression`")
	flag.Func("binary", "measure this `file`, and build nothing", absolute(&o.binary))
	flag.Func("profiles", "write CPU and heap profiles of each load and consumer beneath this `folder`", absolute(&o.profiles))
	baseline := flag.Duration("as-baseline", -1, "be the baseline, with commits that take this long (used by the benchmark itself)")
	flag.Parse()
	o.rounds = max(1, o.rounds)

	var err error
	if *baseline >= 0 {
		err = consumePlainly(flag.Args(), *baseline)
	} else {
		err = benchmark(flag.Args(), o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// absolute sets a path, which must hold in a command's own working folder too.
func absolute(path *string) func(string) error {
	return func(value string) (err error) {
		*path, err = filepath.Abs(value)
		return err
	}
}

func benchmark(names []string, o options) (err error) {
	loads, err := chooseLoads(names)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "source-sqs-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	if o.binary == "" {
		o.binary = filepath.Join(scratch, "source-sqs")
		program := "source-sqs"
		if o.profiles != "" {
			program += "/tests/bench/profiled"
		}
		if output, err := exec.Command("go", "build", "-o", o.binary, program).CombinedOutput(); err != nil {
			return fmt.Errorf("building: %w\n%s", err, output)
		}
	}

	drain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("ETag", `"stored"`)
	}))
	defer drain.Close()
	search := httptest.NewServer(http.HandlerFunc(answerBulk))
	defer search.Close()

	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(6, "bench"), kfake.BlackholeProduce())
	if err != nil {
		return err
	}
	defer broker.Close()
	t := trial{
		binary: o.binary, folder: filepath.Join(scratch, "documents"), configPath: filepath.Join(scratch, "config.json"),
		drainURL: drain.URL, searchURL: "opensearch+" + search.URL + "/bench", kafkaURL: "kafka://" + broker.ListenAddrs()[0] + "/bench",
	}

	if slices.ContainsFunc(loads, func(l load) bool { return !l.commands }) {
		fmt.Printf(consumerRow, "Load", "Consumer", "msg/s", "docs/s", "CPU µs/msg", "Peak MiB", "Requests/msg", "Quiet p50, p99")
		fmt.Printf(consumerRow, "---", "---", "--:", "--:", "--:", "--:", "--:", "--:")
	}
	for _, l := range loads {
		run := compareConsumers
		if l.commands {
			run = timeCommands
		}
		if err := run(l, t, o); err != nil {
			return err
		}
	}
	return nil
}

const consumerRow = "| %-14s | %-18s | %7s | %7s | %10s | %8s | %12s | %14s |\n"

// compareConsumers prints a row for each of a load's consumers.
func compareConsumers(l load, t trial, o options) error {
	consumers := slices.DeleteFunc(slices.Clone(l.consumers), func(c consumer) bool { return !o.only.MatchString(c.name) })
	// Consumers take turns, so that a machine whose speed drifts favours none.
	results := make([][]result, len(consumers))
	for range o.rounds {
		for i, c := range consumers {
			t.commit, t.profiles = l.commit, o.profileFolder(l, i)
			r, err := measure(l, c, t, max(o.length, l.minLength))
			if err = errors.Join(err, os.RemoveAll(t.folder)); err != nil {
				return fmt.Errorf("%s, %s: %w", l.name, c.name, err)
			}
			results[i] = append(results[i], r)
		}
	}
	for i, c := range consumers {
		r := median(results[i])
		fmt.Printf(consumerRow, l.name, c.name, fmt.Sprintf("%.0f", r.rate()), r.documentRate(), r.perMessage("%.0f", float64(r.cpu.Microseconds())),
			fmt.Sprint(r.peakBytes>>20), r.perMessage("%.2f", float64(r.requests)), r.quietWait())
	}
	return nil
}

func median(results []result) result {
	slices.SortFunc(results, func(a, b result) int {
		return cmp.Or(cmp.Compare(float64(a.documents)/a.elapsed.Seconds(), float64(b.documents)/b.elapsed.Seconds()), cmp.Compare(a.rate(), b.rate()))
	})
	return results[len(results)/2]
}
