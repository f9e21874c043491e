package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	samplePause = 500 * time.Millisecond
	// restTime outlasts the idle connections of every client.
	restTime = 100 * time.Second

	receivedMetric = "source_sqs_messages_received_total"
	skippedMetric  = "source_sqs_sink_duplicates_skipped_total"
)

// A sample is one reading of the metrics.
type sample struct {
	values map[string]float64 // by metric
	idle   idleCount
}

type sampler struct {
	metricsURL string
	pools      *pools
}

// watch samples until ctx ends.
func (s sampler) watch(ctx context.Context) (samples []sample, err error) {
	for pause(ctx, samplePause) {
		one, err := s.take()
		if err != nil {
			return nil, err
		}
		samples = append(samples, one)
	}
	return samples, nil
}

func (s sampler) takeAfter(ctx context.Context, wait time.Duration) (sample, error) {
	if !pause(ctx, wait) {
		return sample{}, ctx.Err()
	}
	return s.take()
}

func (s sampler) take() (sample, error) {
	client := http.Client{Timeout: 30 * time.Second}
	response, err := client.Get(s.metricsURL)
	if err != nil {
		return sample{}, fmt.Errorf("reading the capture's metrics: %w", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return sample{}, err
	}
	one := sample{values: sumSeries(string(text)), idle: s.pools.count()}
	for _, g := range gauges() {
		if _, found := one.values[g.metric]; !found {
			return sample{}, fmt.Errorf("the metric %s has no value", g.metric)
		}
	}
	return one, nil
}

// sumSeries adds up the series of each metric in an exposition.
func sumSeries(exposition string) map[string]float64 {
	sums := map[string]float64{}
	for line := range strings.Lines(exposition) {
		figure := strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:])
		if value, err := strconv.ParseFloat(figure, 64); err == nil && line[0] != '#' {
			sums[line[:strings.IndexAny(line, "{ ")]] += value
		}
	}
	return sums
}
