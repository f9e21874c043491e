package oncall_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// hexSecret has the form of a hash, and is not one.
var hexSecret = strings.Repeat("ab", 32)

const hashingConfig = "maskKey: a-key-that-is-long-enough-for-a-mask\nbindings: [{queueUrl: %s, mask: {card: hash}%s}]\n"

// hashes returns the different hashes in a text.
func hashes(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\b[0-9a-f]{64}\b`).FindAllString(text, -1))))
}

// withSecret has one message with hexSecret in its body and in an attribute, and returns the hash of that.
func withSecret(t *testing.T, name string) (q *harness.Queue, config string, hash []string) {
	q, config = harness.Embedded(t).CreateQueue(name), harness.WriteConfig(t, hashingConfig, name, "")
	args := []string{"send", name, `{"card":"` + hexSecret + `"}`, "--attribute", "card=" + hexSecret}
	if q.FIFO() {
		args = append(args, "--group", "g", "--dedup-id", "d")
	}
	q.SourceSQS(args...).Run(t).WantStatus(0)
	shown := q.SourceSQS("peek", "--config", config).Run(t).WantStatus(0).Stdout
	if hash = hashes(shown); len(hash) != 1 || hash[0] == hexSecret {
		t.Fatalf("peek showed %s", shown)
	}
	return q, config, hash
}

func wantHashes(t *testing.T, command harness.Command, want []string) {
	t.Helper()
	if out := command.Run(t).WantStatus(0).Stdout; !slices.Equal(hashes(out), want) || strings.Count(out, want[0]) != 2 {
		t.Errorf("want %s in the body and the attribute of %s", want, out)
	}
}

func onlyRecording(t *testing.T, dir string) (path, content string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if err != nil || len(files) != 1 {
		t.Fatalf("found %q: %v", files, err)
	}
	text, err := os.ReadFile(files[0])
	harness.Must(t, err)
	return files[0], string(text)
}

func TestWhatARedriveHashedIsNotHashedAgain(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q, config, hash := withSecret(t, name)
		dir, copied := t.TempDir(), "file:"+t.TempDir()
		q.SourceSQS("redrive", name, "--config", config, "--to", "file:"+dir).Run(t).WantStatus(0)
		path, content := onlyRecording(t, dir)
		harness.WantText(t, content, `"Masked":["card"]`)
		wantHashes(t, q.SourceSQS("replay", "file:"+dir, "--config", config, "--sink", "-"), hash)
		wantHashes(t, q.SourceSQS("peek", "--from", path, "--config", config), hash)

		q.SourceSQS("replay", "file:"+dir, "--config", harness.WriteConfig(t, "sink: {url: %q, format: raw}", copied)).Run(t).WantStatus(0)
		wantHashes(t, q.SourceSQS("replay", copied, "--config", config, "--sink", "-"), hash)
	})
}

func TestASecretOfARawArchiveIsHashedWhateverItsForm(t *testing.T) {
	t.Parallel()
	q, config, hash := withSecret(t, "orders")
	dir := t.TempDir()
	q.SourceSQS("redrive", q.Name, "--to", "file:"+dir).Run(t).WantStatus(0)
	if _, content := onlyRecording(t, dir); strings.Contains(content, "Masked") {
		t.Errorf("nothing is masked in %s", content)
	}
	wantHashes(t, q.SourceSQS("replay", "file:"+dir, "--config", config, "--sink", "-"), hash)
}

func TestAFieldThatARedrivesMaskCouldNotReachIsHashed(t *testing.T) {
	t.Parallel()
	q, url := send(harness.Embedded(t).CreateQueue("orders"), base64.StdEncoding.EncodeToString([]byte(`{"card":"`+card+`"}`))), "file:"+t.TempDir()
	q.SourceSQS("redrive", q.Name, "--config", harness.WriteConfig(t, hashingConfig, q.Name, ""), "--to", url).Run(t).WantStatus(0)
	out := q.SourceSQS("replay", url, "--config", harness.WriteConfig(t, hashingConfig, q.Name, ", decode: [base64]"), "--sink", "-").Run(t).WantStatus(0).Stdout
	harness.WantText(t, out, `"card":`)
	wantNoCard(t, out)
}

func TestTheStagesRunOnTheOwnSinkWithoutHashingAgain(t *testing.T) {
	t.Parallel()
	q, _, hash := withSecret(t, "orders")
	url := "file:" + t.TempDir()
	config := harness.WriteConfig(t, hashingConfig+"sink: {url: %q}", q.Name, "", url)
	q.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(0)
	wantHashes(t, q.SourceSQS("replay", url, "--config", config, "--stages", "run", "--sink", "-"), hash)
}
