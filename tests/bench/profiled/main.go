// Command profiled is source-sqs with a profiler. It writes cpu.pprof and heap.pprof, which cover
// its first four seconds or its whole run, to the folder that PROFILES names. The benchmark's -profiles flag uses it.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"sync"
	"time"

	"source-sqs/internal/cli"
)

// length ends within the benchmark's default run, since the process is then killed.
const length = 4 * time.Second

func main() {
	folder := os.Getenv("PROFILES")
	folderErr := os.MkdirAll(folder, 0o777)
	cpu, cpuErr := os.Create(filepath.Join(folder, "cpu.pprof"))
	heap, heapErr := os.Create(filepath.Join(folder, "heap.pprof"))
	if err := errors.Join(folderErr, cpuErr, heapErr, pprof.StartCPUProfile(cpu)); err != nil {
		log.Fatal(err)
	}
	finish := sync.OnceFunc(func() {
		pprof.StopCPUProfile()
		if err := errors.Join(pprof.WriteHeapProfile(heap), heap.Close(), cpu.Close()); err != nil {
			log.Fatal(err)
		}
	})
	time.AfterFunc(length, finish)
	status := cli.Main(os.Args[1:])
	finish()
	os.Exit(status)
}
