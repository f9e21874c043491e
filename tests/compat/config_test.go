package compat_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"source-sqs/tests/harness"
)

// A schema has the parts of a JSON Schema that say which fields and values are accepted.
type schema struct {
	Type         any // a name, or a list of names
	Const        any
	Enum         []any
	Properties   map[string]schema
	Items        *schema
	OneOf, AnyOf []schema
}

// describe returns "PATH TYPE" and "PATH = VALUE" for all that the schema accepts.
func (s schema) describe(path string) (described []string) {
	if s.Type != nil {
		for name := range strings.FieldsSeq(strings.Trim(fmt.Sprint(s.Type), "[]")) {
			described = append(described, path+" "+name)
		}
	}
	for _, value := range append(s.Enum, s.Const) {
		if value != nil {
			described = append(described, fmt.Sprint(path, " = ", value))
		}
	}
	for name, property := range s.Properties {
		described = append(described, property.describe(path+"."+name)...)
	}
	if s.Items != nil {
		described = append(described, s.Items.describe(path+"[]")...)
	}
	for _, alternative := range slices.Concat(s.OneOf, s.AnyOf) {
		described = append(described, alternative.describe(path)...)
	}
	return described
}

func TestFlowSchemas(t *testing.T) {
	t.Parallel()
	var flow struct{ ConfigSchema, ResourceConfigSchema schema }
	harness.Must(t, json.Unmarshal([]byte(harness.SourceSQS("spec", "--flow").Run(t).WantStatus(0).Stdout), &flow))
	wantSuperset(t, "flow-schema.txt", append(flow.ConfigSchema.describe("endpoint"), flow.ResourceConfigSchema.describe("resource")...))
}

func TestConfigurationFiles(t *testing.T) {
	t.Parallel()
	var current schema
	harness.Must(t, json.Unmarshal([]byte(harness.SourceSQS("spec").Run(t).WantStatus(0).Stdout), &current))
	wantSuperset(t, "schema.txt", current.describe("config"))

	variables := []string{"PASSWORD=fake", "CLICKHOUSE_PASSWORD=fake", "KAFKA_PASSWORD=fake", "SEARCH_PASSWORD=fake", "INGEST_TOKEN=fake"}
	used := map[string]bool{}
	for _, path := range append(glob(t, fixture("config", "*.*")), glob(t, fixture("config", "manual", "*"))...) {
		// With --policy, validate loads the file and calls no server.
		result := harness.SourceSQS("validate", "--policy", "--config", path).WithEnv(variables...).Run(t)
		if result.Status != 0 {
			t.Errorf("%s no longer loads: %s", filepath.Base(path), result.Stderr)
		}
		content, err := yaml.YAMLToJSON([]byte(readFile(t, path)))
		harness.Must(t, err)
		for _, line := range shapeOf(t, "config", string(content)) {
			used[strings.Fields(line)[0]] = true
		}
	}
	for _, line := range promised(t, "schema.txt") {
		if field := strings.Fields(line)[0]; !used[field] {
			t.Errorf("no file in testdata/config has %s", field)
		}
	}
}
