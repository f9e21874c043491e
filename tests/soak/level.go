package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// A run is divided into this many equal parts. The first is for warming up.
	parts = 5
	// growth is the share by which a floor may rise, beside its gauge's slack.
	growth = 0.1
)

// A gauge is a measurement that must not grow.
type gauge struct {
	title, metric string
	unit, slack   float64 // slack is in units
	// perIdle is what one idle connection of each kind adds. That is left out under load, but must be gone at rest.
	perIdle idleCount
}

func gauges() []gauge {
	return []gauge{
		{"Resident MiB", "process_resident_memory_bytes", 1 << 20, 16, idleCount{}},
		{"Heap MiB", "go_memstats_heap_alloc_bytes", 1 << 20, 4, idleCount{}},
		{"Goroutines", "go_goroutines", 1, 16, idleCount{other: 2}},
		{"Open files", "process_open_fds", 1, 8, idleCount{sqs: 1, other: 1}},
	}
}

// A history is the samples of a run: under load, and at rest on either side of that.
type history struct {
	before, after sample
	loaded        []sample
	// short is set if a part does not have every kind of outage, so that the floors cannot be compared.
	short bool
}

// checkGrowth prints a table and returns an error for each gauge that rose.
func (h history) checkGrowth(out io.Writer) error {
	var failures []error
	table := []byte("| Gauge            | Floor in each fifth           |  Peak | Before | After |\n|---|---|--:|--:|--:|\n")
	row := func(title string, floors [parts]float64, peak, before, after float64) {
		table = fmt.Appendf(table, "| %-16s | %s | %5.0f | %6.0f | %5.0f |\n", title, strings.Trim(fmt.Sprintf("%5.0f", floors), "[]"), peak, before, after)
	}
	for _, g := range gauges() {
		whole := func(s sample) float64 { return s.values[g.metric] / g.unit }
		floors := floorsOf(h.series(func(s sample) float64 {
			return whole(s) - float64(g.perIdle.sqs*s.idle.sqs+g.perIdle.other*s.idle.other)
		}))
		if warm, last := floors[1], floors[parts-1]; !h.short && last > warm*(1+growth)+g.slack {
			failures = append(failures, fmt.Errorf("%s rose under load from %.0f to %.0f", g.title, warm, last))
		}
		if g.perIdle != (idleCount{}) && whole(h.after) > whole(h.before)+g.slack {
			failures = append(failures, fmt.Errorf("%s rose at rest from %.0f to %.0f", g.title, whole(h.before), whole(h.after)))
		}
		row(g.title, floors, slices.Max(h.series(whole)), whole(h.before), whole(h.after))
	}
	idle := func(s sample) float64 { return float64(s.idle.sqs + s.idle.other) }
	row("Idle connections", floorsOf(h.series(idle)), slices.Max(h.series(idle)), idle(h.before), idle(h.after))
	table = append(table, "\nThe floors of goroutines and open files leave out those of idle connections.\n"...)
	if h.short {
		table = append(table, "The floors were NOT checked: the run is too short for each fifth to have every kind of outage.\n"...)
	}
	_, err := out.Write(table)
	return errors.Join(append(failures, err)...)
}

func (h history) series(value func(sample) float64) []float64 {
	values := make([]float64, len(h.loaded))
	for i, s := range h.loaded {
		values[i] = value(s)
	}
	return values
}

// floorsOf returns the 10th percentile of each part. Outages and garbage move the peaks; a leak lifts the floor.
func floorsOf(values []float64) (floors [parts]float64) {
	for i := range floors {
		part := slices.Sorted(slices.Values(values[i*len(values)/parts : (i+1)*len(values)/parts]))
		floors[i] = part[len(part)/10]
	}
	return floors
}
