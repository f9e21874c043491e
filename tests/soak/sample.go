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
)

// A sample is one reading of the gauges.
type sample struct {
	values map[string]float64 // by metric
	pooled int
}

type sampler struct {
	metricsURL string
	pool       *pool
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
	one := sample{values: map[string]float64{}, pooled: s.pool.size()}
	for _, g := range gauges() {
		_, rest, _ := strings.Cut(string(text), "\n"+g.metric+" ")
		figure, _, _ := strings.Cut(rest, "\n")
		if one.values[g.metric], err = strconv.ParseFloat(figure, 64); err != nil {
			return sample{}, fmt.Errorf("the metric %s has no value", g.metric)
		}
	}
	return one, nil
}
