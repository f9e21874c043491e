package status

import "testing"

func TestAnyPipelineMakesAValidName(t *testing.T) {
	for pipeline, want := range map[string]string{
		"log-pipeline":   "log_pipeline",
		"Payments.fifo":  "Payments_fifo",
		"2024 logs":      "m_2024_logs",
		"a:b{c=\"d\"}\n": "a_b_c__d___",
		"é\xff":          "m___",
		"":               "m_",
	} {
		if got := dataPrepperPrefix(pipeline); got != want+"_opensearch_s3_" {
			t.Errorf("the prefix for %q is %s, want it to start with %s", pipeline, got, want)
		}
	}
}
