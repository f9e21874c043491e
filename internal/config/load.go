package config

import (
	"os"

	"source-sqs/internal/schema"
)

// Load reads a configuration file in JSON. Its error is [Mistakes].
func Load(path string, _ func(string) string) (File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return File{}, place{file: path}.mistake("%v", err)
	}
	file, err := schema.Parse[File](data)
	if err != nil {
		return File{}, place{file: path}.mistake("%v", err)
	}
	return file, nil
}
