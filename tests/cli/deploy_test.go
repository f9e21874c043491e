package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/tests/harness"
)

// A kubeObject has the fields, of every kind of object, that must agree with the binary or with each other.
type kubeObject struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template struct {
			Spec struct {
				Grace      int `yaml:"terminationGracePeriodSeconds"`
				Containers []podContainer
				Volumes    []struct {
					Name      string
					ConfigMap struct{ Name string } `yaml:"configMap"`
				}
			}
		}
		Target   struct{ Name string } `yaml:"scaleTargetRef"`
		Triggers []struct{ Metadata map[string]string }
	}
}

type podContainer struct {
	Args  []string
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Liveness  podProbe `yaml:"livenessProbe"`
	Readiness podProbe `yaml:"readinessProbe"`
}

type podProbe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

func readDeployFile(t *testing.T, name string) []byte {
	text, err := os.ReadFile(filepath.Join(harness.ModuleRoot, "docs", "deploy", name))
	harness.Must(t, err)
	return text
}

func manifestsByKind(t *testing.T) map[string]kubeObject {
	byKind := map[string]kubeObject{}
	for _, name := range []string{"kubernetes.yaml", "keda.yaml"} {
		for objects := yaml.NewDecoder(bytes.NewReader(readDeployFile(t, name))); ; {
			var m kubeObject
			err := objects.Decode(&m)
			if errors.Is(err, io.EOF) {
				break
			}
			harness.Must(t, err)
			byKind[m.Kind] = m
		}
	}
	return byKind
}

func TestManifestsAgreeWithEachOther(t *testing.T) {
	t.Parallel()
	all := manifestsByKind(t)
	pod, scaler := all["Deployment"].Spec.Template.Spec, all["ScaledObject"].Spec
	container := pod.Containers[0]
	for what, pair := range map[string][2]string{
		"the scaler's target":  {scaler.Target.Name, all["Deployment"].Metadata.Name},
		"the volume's source":  {pod.Volumes[0].ConfigMap.Name, all["ConfigMap"].Metadata.Name},
		"the mounted volume":   {container.Mounts[0].Name, pod.Volumes[0].Name},
		"the liveness port":    {container.Liveness.Get.Port, container.Ports[0].Name},
		"the readiness port":   {container.Readiness.Get.Port, container.Ports[0].Name},
		"the --listen address": {container.Args[slices.Index(container.Args, "--listen")+1], fmt.Sprint(":", container.Ports[0].Number)},
	} {
		if pair[0] == "" || pair[0] != pair[1] {
			t.Errorf("%s is %q, want %q", what, pair[0], pair[1])
		}
	}
	harness.WantText(t, all["ConfigMap"].Data["capture.yaml"], "queueUrl: "+scaler.Triggers[0].Metadata["queueURL"]+"\n")
	if pod.Grace <= 10 {
		t.Errorf("a grace period of %d s can cut a stop short", pod.Grace)
	}
}

func TestDeploymentRunsAndServesWhatItsProbesAndAlertsAskFor(t *testing.T) {
	t.Parallel()
	all, volume := manifestsByKind(t), t.TempDir()
	container := all["Deployment"].Spec.Template.Spec.Containers[0]
	for name, text := range all["ConfigMap"].Data {
		harness.Must(t, os.WriteFile(filepath.Join(volume, name), []byte(text), 0o600))
	}
	for i, arg := range container.Args {
		container.Args[i] = strings.Replace(arg, container.Mounts[0].Path, volume, 1)
	}
	bucket := httptest.NewServer(gofakes3.New(s3mem.New(), gofakes3.WithAutoBucket(true)).Server())
	t.Cleanup(bucket.Close)
	q := harness.Embedded(t).CreateQueue(path.Base(all["ScaledObject"].Spec.Triggers[0].Metadata["queueURL"])).Fill(5)

	// The --listen that watch adds wins, and keeps to loopback.
	w := q.SourceSQS(container.Args...).WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.URL).Watch(t)
	q.AwaitDepth(harness.Depth{})
	for _, probe := range []podProbe{container.Liveness, container.Readiness} {
		harness.WantText(t, w.Get(probe.Get.Path), "200 ")
	}

	named := regexp.MustCompile(`source_sqs_\w+`).FindAllString(string(readDeployFile(t, "alerts.yaml")), -1)
	if len(named) == 0 {
		t.Error("the alerts name no metric")
	}
	served := w.Exposition()
	for _, metric := range named {
		if !strings.Contains(served, "\n"+metric+`{queue="`) && !strings.Contains(served, "\n"+metric+" ") {
			t.Errorf("the alerts name %s, which is not served", metric)
		}
	}
	w.Signal(syscall.SIGTERM)
	w.Wait().WantStatus(0)
}
