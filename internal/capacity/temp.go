package capacity

import "os"

// CreateTemp returns a temporary file that has no name, so that it cannot outlive a crash. The caller calls Discard.
func CreateTemp() (*os.File, error) {
	file, err := os.CreateTemp("", "source-sqs-")
	if err == nil {
		_ = os.Remove(file.Name()) // Windows refuses this, so Discard tries again
	}
	return file, err
}

// Discard closes and removes a file from CreateTemp.
func Discard(file *os.File) {
	_ = file.Close() // nothing in it is needed any more
	_ = os.Remove(file.Name())
}
