package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const benchTable = "source_sqs_bench"

// toPostgres is the binary writing to a table, and then psql copying the same rows into the same table.
// Without POSTGRES_ENDPOINT there are no consumers.
func toPostgres(flags ...string) []consumer {
	server := os.Getenv("POSTGRES_ENDPOINT")
	if server == "" {
		return nil
	}
	return []consumer{
		{name: "to PostgreSQL", attend: readOutput, command: func(t trial) *exec.Cmd {
			return exec.Command(t.binary, slices.Concat([]string{"capture", "--sink", server + "?table=" + benchTable}, flags, t.queueURLs)...)
		}},
		{name: "psql COPY", measure: func(t trial) (result, error) { return copyAgain(server, t.folder) }},
	}
}

// copyAgain empties the table, times a COPY of the rows that it had, and drops it.
func copyAgain(server, folder string) (r result, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return r, err
	}
	file := filepath.Join(folder, "rows")
	if _, err := psql(server, fmt.Sprintf(`\copy %s TO '%s'`, benchTable, file), "TRUNCATE "+benchTable, "CHECKPOINT"); err != nil {
		return r, err
	}
	began := time.Now()
	output, err := psql(server, fmt.Sprintf(`\copy %s FROM '%s'`, benchTable, file))
	if r.elapsed = time.Since(began); err != nil {
		return r, err
	}
	if r.deleted, err = strconv.Atoi(strings.TrimPrefix(output, "COPY ")); err != nil {
		return r, err
	}
	_, err = psql(server, fmt.Sprintf("DROP TABLE IF EXISTS %[1]s, %[1]s$deletes", benchTable), "CHECKPOINT")
	return r, err
}

func psql(server string, commands ...string) (string, error) {
	args := []string{server, "--no-psqlrc", "--set=ON_ERROR_STOP=1"}
	for _, command := range commands {
		args = append(args, "--command", command)
	}
	output, err := exec.Command("psql", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("psql: %w\n%s", err, output)
	}
	return strings.TrimSpace(string(output)), nil
}
