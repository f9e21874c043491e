// Command soak runs two replicas of the binary for minutes, from CSV objects through a mask to Iceberg, PostgreSQL and
// a folder, with outages of every server. One replica is killed again and again; the other lives for the whole run and
// is measured. The soak fails if a sink lacks a document, if the table or the database has a duplicate, if a masked
// value is found anywhere, or if memory, goroutines or open files grow. Growth under load is checked only in a run of
// ten minutes or more. It needs Linux, and a server at POSTGRES_ENDPOINT.
//
//	go run ./tests/soak [-for 20m] [-binary PATH]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

func main() {
	length := flag.Duration("for", 20*time.Minute, "how long messages are sent; draining and resting take about two minutes more")
	binary := flag.String("binary", "", "the `PATH` of the program to test (default: build it)")
	flag.Parse()
	if *length < outageCycle {
		log.Fatalf("-for must be at least %s, so that every server has an outage", outageCycle)
	}
	if err := soak(*binary, *length); err != nil {
		log.Fatal(err)
	}
}

// soak keeps its folder, with the logs, the archive and the dead letters, only if it fails.
func soak(binary string, length time.Duration) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	d, err := openDatabase(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.drop()) }()
	folder, err := os.MkdirTemp("", "source-sqs-soak")
	if err != nil {
		return err
	}
	if binary == "" {
		binary = filepath.Join(folder, "source-sqs")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "source-sqs").CombinedOutput(); err != nil {
			return fmt.Errorf("building: %w\n%s", err, output)
		}
	}
	result, err := run(ctx, binary, folder, d, length)
	if err == nil {
		err = result.check(os.Stdout)
	}
	if err != nil {
		return fmt.Errorf("%w\nthe replicas' logs are in %s", err, folder)
	}
	return os.RemoveAll(folder)
}
