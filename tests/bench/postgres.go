package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"source-sqs/internal/localsqs"
)

const benchTable = "source_sqs_bench"

// toPostgres is the binary writing to a table, and then psql copying the same rows into the same table.
// The options are members of the binding and of the sink, each after a comma. Without POSTGRES_ENDPOINT there are no consumers.
func toPostgres(bindingOptions, sinkOptions string) []consumer {
	server := os.Getenv("POSTGRES_ENDPOINT")
	if server == "" {
		return nil
	}
	return []consumer{
		{
			name: "to PostgreSQL", attend: readOutput,
			config: func(t trial) string {
				return fmt.Sprintf(`{"bindings":[{"queueUrl":%q%s}],"sink":{"url":%q%s}}`, t.queueURLs[0], bindingOptions, server+"?table="+benchTable, sinkOptions)
			},
			command: func(t trial) *exec.Cmd { return exec.Command(t.binary, "capture", "--config", t.configPath) },
		},
		{name: "psql COPY", measure: func(t trial) (result, error) { return copyAgain(server, t.folder) }},
	}
}

// changeEvents are 20 fields wide. Each key has two changes, and one change in ten is a delete.
func changeEvents() []localsqs.Message {
	const count = 400_000
	events, random := make([]localsqs.Message, count), rand.New(rand.NewPCG(1, 1))
	for i, n := range random.Perm(count) {
		op := "u"
		if random.IntN(10) == 0 {
			op = "d"
		}
		body := fmt.Appendf(nil, `{"id":%d,"seq":%d,"op":%q,"at":%q`, n/2, n, op, time.Unix(1_800_000_000+int64(n), 0).UTC().Format(time.RFC3339))
		for group := range 4 {
			body = fmt.Appendf(body, `,"name%[1]d":"c-%[2]x","count%[1]d":%[3]d,"price%[1]d":%.2[4]f,"paid%[1]d":%[5]t`,
				group, random.Uint64(), random.IntN(1000), 100*random.Float64(), random.IntN(2) == 0)
		}
		events[i].Body = string(body) + "}"
	}
	return events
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
