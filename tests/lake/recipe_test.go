package lake_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

func TestTheManualsRecipeGivesTheResultThatItShows(t *testing.T) {
	t.Parallel()
	db, dir := findDuckDB(t), t.TempDir()
	page, err := os.ReadFile(harness.ModuleRoot + "/docs/recipes/parquet-lake.md")
	harness.Must(t, err)
	// The recipe is the first block in each language.
	recipe := map[string]string{}
	for _, block := range fencedBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"), -1) {
		if language := block[1]; recipe[language] == "" {
			recipe[language] = block[2]
		}
	}

	server := harness.Embedded(t)
	writeFile(t, filepath.Join(dir, "lake.yaml"), []byte(recipe["yaml"]))
	harness.Bash(t, dir, "set -euo pipefail\n"+recipe["sh"], "AWS_ENDPOINT_URL="+server.Endpoint)

	server.FindQueue("sales").WantLeft(0)
	_, want, _ := strings.Cut(strings.TrimSpace(recipe["csv"]), "\n")
	if got := db.query(dir, recipe["sql"]); got != want || got == "" {
		t.Errorf("the query gave:\n%s\nThe manual shows:\n%s", got, want)
	}
}
