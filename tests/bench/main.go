// Command bench measures the built binary on the embedded server, beside a plain
// SDK consumer, and prints a table. It needs Linux, and an otherwise idle machine.
//
//	go run ./tests/bench [-for 5s] [-rounds 3] [-profiles DIR] [LOAD...]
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
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func main() {
	length := flag.Duration("for", 5*time.Second, "how long each run lasts, start-up included")
	rounds := flag.Int("rounds", 3, "runs of each load; the one with the median rate is shown")
	profiles := flag.String("profiles", "", "write CPU and heap profiles of each load and consumer beneath this `folder`")
	baseline := flag.Duration("as-baseline", -1, "be the baseline, with commits that take this long (used by the benchmark itself)")
	flag.Parse()

	var err error
	if *baseline >= 0 {
		err = consumePlainly(flag.Args(), *baseline)
	} else {
		err = benchmark(flag.Args(), *length, max(1, *rounds), *profiles)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func benchmark(names []string, length time.Duration, rounds int, profiles string) (err error) {
	loads, err := chooseLoads(names)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "source-sqs-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	binary, folder := filepath.Join(scratch, "source-sqs"), filepath.Join(scratch, "documents")
	program := "source-sqs"
	if profiles != "" {
		program += "/tests/bench/profiled"
	}
	if output, err := exec.Command("go", "build", "-o", binary, program).CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, output)
	}

	drain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("ETag", `"stored"`)
	}))
	defer drain.Close()

	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(6, "bench"), kfake.BlackholeProduce())
	if err != nil {
		return err
	}
	defer broker.Close()
	kafkaURL := "kafka://" + broker.ListenAddrs()[0] + "/bench"

	const row = "| %-14s | %-18s | %7s | %7s | %10s | %8s | %12s | %14s |\n"
	fmt.Printf(row, "Load", "Consumer", "msg/s", "docs/s", "CPU µs/msg", "Peak MiB", "Requests/msg", "Quiet p50, p99")
	fmt.Printf(row, "---", "---", "--:", "--:", "--:", "--:", "--:", "--:")
	for _, l := range loads {
		// Consumers take turns, so that a machine whose speed drifts favours none.
		results := make([][]result, len(l.consumers))
		for range rounds {
			for i, c := range l.consumers {
				t := trial{
					binary: binary, folder: folder, configPath: filepath.Join(scratch, "config.json"),
					drainURL: drain.URL, kafkaURL: kafkaURL, commit: l.commit,
				}
				if profiles != "" {
					t.profiles = filepath.Join(profiles, fmt.Sprint(l.name, "-", i+1))
				}
				r, err := measure(l, c, t, length)
				if err = errors.Join(err, os.RemoveAll(folder)); err != nil {
					return fmt.Errorf("%s, %s: %w", l.name, c.name, err)
				}
				results[i] = append(results[i], r)
			}
		}
		for i, c := range l.consumers {
			slices.SortFunc(results[i], func(a, b result) int {
				return cmp.Or(cmp.Compare(float64(a.documents)/a.elapsed.Seconds(), float64(b.documents)/b.elapsed.Seconds()), cmp.Compare(a.rate(), b.rate()))
			})
			r := results[i][rounds/2]
			fmt.Printf(row, l.name, c.name, fmt.Sprintf("%.0f", r.rate()), r.documentRate(), r.perMessage("%.0f", float64(r.cpu.Microseconds())),
				fmt.Sprint(r.peakBytes>>20), r.perMessage("%.2f", float64(r.requests)), r.quietWait())
		}
	}
	return nil
}
