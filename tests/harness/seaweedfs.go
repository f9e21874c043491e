package harness

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// SeaweedFS starts a server for this test alone, with one table bucket. It takes [AccessKey], or no signature.
// It returns the URLs of its Iceberg catalog and of its S3.
func SeaweedFS(t *testing.T, tableBucket string) (catalog, endpoint string) {
	t.Helper()
	program := os.Getenv("WEED")
	if program == "" {
		t.Skip("needs SeaweedFS: set WEED to the path of its program, or run .ci/run")
	}
	dir := t.TempDir()
	weed := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		return cmd
	}
	identities := WriteConfig(t, `{"identities":[{"name":"anonymous","actions":["Admin"]},
		{"name":"admin","actions":["Admin"],"credentials":[{"accessKey":%q,"secretKey":%q}]}]}`, AccessKey, SecretKey)
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=64", "-volume.max=40", "-volume.minFreeSpace=0", "-s3", "-s3.config=" + identities,
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	ports := map[string]string{}
	for name := range strings.FieldsSeq("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port s3.port.grpc s3.port.iceberg") {
		_, ports[name], _ = net.SplitHostPort(FreeAddress(t))
		args = append(args, "-"+name+"="+ports[name])
	}
	server := weed(args...)
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	catalog, endpoint = "http://127.0.0.1:"+ports["s3.port.iceberg"], "http://127.0.0.1:"+ports["s3.port"]
	Eventually(t, "SeaweedFS to start", func() bool {
		response, err := http.Get(catalog + "/v1/config")
		return err == nil && response.Body.Close() == nil
	})
	shell := weed("shell", fmt.Sprintf("-master=127.0.0.1:%s.%s", ports["master.port"], ports["master.port.grpc"]))
	shell.Stdin = strings.NewReader("s3tables.bucket -create -name " + tableBucket + " -account 000000000000\n")
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("creating the table bucket: %v\n%s", err, output)
	}
	return catalog, endpoint
}
