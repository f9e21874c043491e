package harness

import (
	"net/http"
	"os"
	"os/exec"
	"testing"
)

// MinIO starts a server for this test alone, which takes [AccessKey] and [SecretKey]. Each object is a folder in dir.
func MinIO(t *testing.T) (endpoint, dir string) {
	t.Helper()
	program := os.Getenv("MINIO")
	if program == "" {
		t.Skip("needs MinIO: set MINIO to the path of its server program, or run .ci/run")
	}
	address, dir := FreeAddress(t), t.TempDir()
	server := exec.CommandContext(t.Context(), program, "server", dir, "--address", address, "--quiet")
	server.Env = []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	endpoint = "http://" + address
	Eventually(t, "MinIO to start", func() bool {
		response, err := http.Get(endpoint + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return endpoint, dir
}
