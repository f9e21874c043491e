package status

import (
	"regexp"

	"github.com/prometheus/client_golang/prometheus"

	"source-sqs/internal/deadletter"
)

var (
	notInName   = regexp.MustCompile(`[^A-Za-z0-9]`)
	startOfName = regexp.MustCompile(`^[A-Za-z]`)
)

// collectDeadLetters uses Data Prepper's names and label, so that its dashboards carry over.
func collectDeadLetters(s scrape, pipeline string, stats deadletter.Stats) {
	s = s.with(dataPrepperPrefix(pipeline), prometheus.Labels{"serviceName": "dataprepper"})
	s.counter("dlqS3RecordsSuccess_total", "Dead letters written.", stats.RecordsSuccess)
	s.counter("dlqS3RecordsFailed_total", "Dead letters in writes that failed.", stats.RecordsFailed)
	s.counter("dlqS3RequestSuccess_total", "Files of dead letters written.", stats.RequestSuccess)
	s.counter("dlqS3RequestFailed_total", "Writes of such a file that failed.", stats.RequestFailed)

	latency, size := stats.Latency, stats.SizeBytes
	s.summary("dlqS3RequestLatency_seconds", "Time to write such a file, retries included.", latency.Count, latency.Sum.Seconds(), nil)
	s.gauge("dlqS3RequestLatency_seconds_max", "The longest time to write such a file.", latency.Max.Seconds())
	s.summary("dlqS3RequestSizeBytes", "Size of such a file.", size.Count, float64(size.Sum), nil)
	s.gauge("dlqS3RequestSizeBytes_max", "The largest size of such a file.", float64(size.Max))
}

// dataPrepperPrefix makes any pipeline's name fit to begin a metric's, as Micrometer does.
func dataPrepperPrefix(pipeline string) string {
	name := notInName.ReplaceAllString(pipeline, "_")
	if !startOfName.MatchString(name) {
		name = "m_" + name
	}
	return name + "_opensearch_s3_"
}
