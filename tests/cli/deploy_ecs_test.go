package cli_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/tests/harness"
)

func TestTheECSTasksCommandAndHealthCheckRun(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(harness.ModuleRoot + "/docs/deploy/ecs-task.json")
	harness.Must(t, err)
	var task struct {
		ContainerDefinitions [1]struct {
			Command     []string
			StopTimeout int
			HealthCheck struct{ Command []string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), "127.0.0.1:9090", harness.FreeAddress(t))), &task))
	container := task.ContainerDefinitions[0]
	check := container.HealthCheck.Command
	if !slices.Equal(check[:2], []string{"CMD", "/source-sqs"}) || container.StopTimeout <= 10 {
		t.Fatalf("the image has no shell, and a stop may take 10 s: %+v", container)
	}
	buckets := s3mem.New()
	harness.Must(t, buckets.CreateBucket("lake"))
	s3, _ := harness.ServeWithOutages(t, gofakes3.New(buckets).Server())
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)

	capture := q.SourceSQS(container.Command...).WithEnv("AWS_ENDPOINT_URL_S3=" + s3).Start(t)
	harness.Eventually(t, "the message to be received", func() bool { return q.Depth().Visible == 0 })
	harness.SourceSQS(check[2:]...).Run(t).WantStatus(0)
	capture.Signal(syscall.SIGTERM)
	capture.Wait().WantStatus(0)
	harness.SourceSQS(check[2:]...).Run(t).WantStatus(1)
}
