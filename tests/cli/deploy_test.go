package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/tests/harness"
)

// A kubeObject has the fields, of every kind of object, that must agree with the binary or with each other.
type kubeObject struct {
	Kind       string
	Metadata   struct{ Name string }
	Data       map[string]string
	StringData map[string]string `yaml:"stringData"`
	Spec       struct {
		Selector labelSelector
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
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
		Ports    []struct {
			Target string `yaml:"targetPort"`
		}
		JobLabel  string                        `yaml:"jobLabel"`
		Endpoints []struct{ Path, Port string } `yaml:"podMetricsEndpoints"`
	}
}

// A labelSelector holds the labels themselves in a Service, and holds them under matchLabels in other kinds.
type labelSelector map[string]any

func (s labelSelector) matchLabels() labelSelector {
	labels, _ := s["matchLabels"].(map[string]any)
	return labels
}

func (s labelSelector) selects(labels map[string]string) bool {
	for name, value := range s {
		if value != labels[name] {
			return false
		}
	}
	return len(s) > 0
}

type podContainer struct {
	Args []string
	Env  []struct {
		Name string
		From struct {
			Secret struct{ Name, Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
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
		"the Service's port":   {all["Service"].Spec.Ports[0].Target, container.Ports[0].Name},
		"the scraped port":     {all["PodMonitor"].Spec.Endpoints[0].Port, container.Ports[0].Name},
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

func TestSelectorsMatchTheDeploymentsPods(t *testing.T) {
	t.Parallel()
	all := manifestsByKind(t)
	labels := all["Deployment"].Spec.Template.Metadata.Labels
	for kind, selector := range map[string]labelSelector{
		"Deployment": all["Deployment"].Spec.Selector.matchLabels(),
		"PodMonitor": all["PodMonitor"].Spec.Selector.matchLabels(),
		"Service":    all["Service"].Spec.Selector,
	} {
		if !selector.selects(labels) {
			t.Errorf("the %s selects %v, but the pods have %v", kind, selector, labels)
		}
	}
	job := labels[all["PodMonitor"].Spec.JobLabel]
	harness.WantText(t, string(readDeployFile(t, "alerts.yaml")), fmt.Sprintf("up{job=%q}", job))
}

func TestTheSecretHasTheVariablesThatTheConfigurationReads(t *testing.T) {
	t.Parallel()
	all := manifestsByKind(t)
	secret := all["Secret"]
	var keys, passed, read []string
	for _, variable := range all["Deployment"].Spec.Template.Spec.Containers[0].Env {
		if name := variable.From.Secret.Name; name != secret.Metadata.Name {
			t.Errorf("%s comes from the Secret %q, want %q", variable.Name, name, secret.Metadata.Name)
		}
		keys, passed = append(keys, variable.From.Secret.Key), append(passed, variable.Name)
	}
	for _, found := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(all["ConfigMap"].Data["capture.yaml"], -1) {
		read = append(read, found[1])
	}
	slices.Sort(keys)
	slices.Sort(passed)
	slices.Sort(read)
	if held := slices.Sorted(maps.Keys(secret.StringData)); len(held) == 0 || !slices.Equal(held, keys) {
		t.Errorf("the Secret has the keys %q, but the Deployment asks for %q", held, keys)
	}
	if !slices.Equal(passed, read) {
		t.Errorf("the Deployment passes %q, but the configuration reads %q", passed, read)
	}
}

func TestDeploymentRunsAndServesWhatItsProbesAndAlertsAskFor(t *testing.T) {
	t.Parallel()
	all, volume := manifestsByKind(t), t.TempDir()
	container := all["Deployment"].Spec.Template.Spec.Containers[0]
	var authorization atomic.Value
	ingest := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		authorization.Store(r.Header.Get("Authorization"))
	}))
	t.Cleanup(ingest.Close)
	for name, text := range all["ConfigMap"].Data {
		before, after, found := strings.Cut(text, "https://ingest.example.com")
		if !found {
			t.Fatalf("%s lacks the HTTP sink that this test replaces with a local server", name)
		}
		text = strings.ReplaceAll(before+ingest.URL+after, "123456789012", "000000000000") // the embedded server's account
		harness.Must(t, os.WriteFile(filepath.Join(volume, name), []byte(text), 0o600))
	}
	for i, arg := range container.Args {
		container.Args[i] = strings.Replace(arg, container.Mounts[0].Path, volume, 1)
	}
	bucket := httptest.NewServer(gofakes3.New(s3mem.New(), gofakes3.WithAutoBucket(true)).Server())
	t.Cleanup(bucket.Close)
	q := harness.Embedded(t).CreateQueue(path.Base(all["ScaledObject"].Spec.Triggers[0].Metadata["queueURL"])).Fill(5)

	secret, env := all["Secret"].StringData, []string{"AWS_ENDPOINT_URL_S3=" + bucket.URL}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+secret[variable.From.Secret.Key])
	}

	// The --listen that watch adds wins, and keeps to loopback.
	w := q.SourceSQS(container.Args...).WithEnv(env...).Watch(t)
	q.AwaitDepth(harness.Depth{})
	if got, want := authorization.Load(), "Bearer "+secret["INGEST_TOKEN"]; got != want {
		t.Errorf("the HTTP sink sent the authorization %q, want %q", got, want)
	}
	for _, path := range []string{container.Liveness.Get.Path, container.Readiness.Get.Path, all["PodMonitor"].Spec.Endpoints[0].Path} {
		harness.WantText(t, w.Get(path), "200 ")
	}

	named := regexp.MustCompile(`source_sqs_\w+`).FindAllString(string(readDeployFile(t, "alerts.yaml")), -1)
	if len(named) == 0 {
		t.Error("the alerts name no metric")
	}
	served := w.Exposition()
	for _, metric := range named {
		if !regexp.MustCompile(`\n` + metric + `( |\{queue="|\{sink=")`).MatchString(served) {
			t.Errorf("the alerts name %s, which is not served", metric)
		}
	}
	w.Signal(syscall.SIGTERM)
	w.Wait().WantStatus(0)
}
