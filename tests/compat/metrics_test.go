package compat_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

var (
	labelValue = regexp.MustCompile(`(\w+)="([^"]*)"`)
	ownMetric  = regexp.MustCompile(`^(source_sqs_|\w+_opensearch_s3_dlq)`)
)

// describeMetrics returns the type of each of the program's own metrics, and each series with its exact set of labels,
// since one more label changes what a query matches. Go's and the process's metrics depend on the platform.
func describeMetrics(exposition string) (described []string) {
	for _, line := range lines(exposition) {
		if metric, isType := strings.CutPrefix(line, "# TYPE "); !ownMetric.MatchString(metric) {
			continue
		} else if isType {
			described = append(described, metric)
		} else {
			series := line[:strings.LastIndexByte(line, ' ')]
			if strings.HasPrefix(series, "source_sqs_build_info") {
				series = labelValue.ReplaceAllString(series, "$1")
			}
			described = append(described, series)
		}
	}
	return described
}

func TestMetricsAndRoutes(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	agent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(agent.Close)
	capture := q.SourceSQS("capture", q.Name, "--sink", "file:"+t.TempDir(), "--dlq", "file:"+t.TempDir()).
		WithEnv("DD_DATA_STREAMS_ENABLED=true", "DD_TRACE_AGENT_URL="+agent.URL).Watch(t)

	harness.Eventually(t, "the metrics that appear after a delete and a reading of the backlog", func() bool {
		exposition := capture.Exposition()
		return regexp.MustCompile(`deleted_total\S* 1\n`).MatchString(exposition) && strings.Contains(exposition, "backlog_messages{")
	})
	wantSuperset(t, "metrics.txt", describeMetrics(capture.Exposition()))
	wantSuperset(t, "routes.txt", append([]string{
		"/ " + strings.Fields(capture.Get("/"))[0],
		"/healthz " + capture.Get("/healthz"),
		"/readyz " + capture.Get("/readyz"),
		"/metrics " + strings.Fields(capture.Get("/metrics"))[0],
	}, shapeOf(t, "/status", strings.TrimPrefix(capture.Get("/status"), "200 "))...))
}
