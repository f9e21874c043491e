package status

import "github.com/prometheus/client_golang/prometheus"

// A collector computes its metrics at each scrape. It is an unchecked collector, because some metrics appear only
// once they have a value.
type collector func(scrape)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(scrape{out: out}) }

// A scrape takes metrics, and gives them all a prefix and labels.
type scrape struct {
	out    chan<- prometheus.Metric
	prefix string
	labels prometheus.Labels
}

func (s scrape) with(prefix string, labels prometheus.Labels) scrape {
	return scrape{out: s.out, prefix: prefix, labels: labels}
}

func (s scrape) forQueue(label string) scrape {
	return s.with(namespace, prometheus.Labels{"queue": label})
}

func (s scrape) counter(name, help string, value int64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.CounterValue, float64(value))
}

func (s scrape) gauge(name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.GaugeValue, value)
}

// flag is a gauge that is 1 or 0.
func (s scrape) flag(name, help string, set bool) {
	value := 0.0
	if set {
		value = 1
	}
	s.gauge(name, help, value)
}

func (s scrape) summary(name, help string, count int64, sum float64, quantiles map[float64]float64) {
	s.out <- prometheus.MustNewConstSummary(s.describe(name, help), uint64(count), sum, quantiles)
}

func (s scrape) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(s.prefix+name, help, nil, s.labels)
}
