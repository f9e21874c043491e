package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A trial is what a consumer is told of one run.
type trial struct {
	binary     string
	folder     string // removed after the run
	configPath string // where the consumer's configuration is written
	endpoint   string
	drainURL   string // takes whatever it is sent, as an agent or a destination
	counterURL string // an HTTP sink that counts documents
	objectsURL string // an S3 server with the consumer's object
	kafkaURL   string // a topic that discards its records
	searchURL  string // an OpenSearch index that discards its documents
	queueURLs  []string
	commit     time.Duration
	profiles   string // the folder for profiles, if the binary writes them
}

// A consumer is a process to measure.
type consumer struct {
	name string
	// object, if set, is what the messages announce, in place of the load's bodies.
	object *sampleObject
	// config, if set, returns the text of its configuration file.
	config func(trial) string
	// command returns the process, with only those variables that are its own.
	command func(trial) *exec.Cmd
	// attend plays the other end of its stdin and stdout until they close, and shows each line to see.
	attend func(t trial, stdin io.Writer, stdout io.Reader, see func(line []byte))
	// measure, if set, replaces all of the above, for a program that reads no queue.
	measure func(trial) (result, error)
}

// underFlow is the binary as a connector, in the JSON codec.
func underFlow() consumer {
	return consumer{name: "source-sqs", attend: playFlow, command: func(t trial) *exec.Cmd {
		cmd := exec.Command(t.binary)
		cmd.Env = []string{"FLOW_RUNTIME_CODEC=json"}
		return cmd
	}}
}

func withDataStreams() consumer {
	return consumer{name: "… exporting", attend: playFlow, command: func(t trial) *exec.Cmd {
		cmd := underFlow().command(t)
		cmd.Env = append(cmd.Env, "DD_DATA_STREAMS_ENABLED=true", "DD_TRACE_AGENT_URL="+t.drainURL)
		return cmd
	}}
}

// to is the binary capturing with the flags of a sink.
func to(name string, flags func(trial) []string) consumer {
	return consumer{name: "to " + name, attend: readOutput, command: func(t trial) *exec.Cmd {
		cmd := exec.Command(t.binary, slices.Concat([]string{"capture"}, flags(t), t.queueURLs)...)
		cmd.Env = []string{"AWS_ENDPOINT_URL_S3=" + t.drainURL}
		return cmd
	}}
}

// toQueue is not for large bodies, since the server keeps all that it is sent.
func toQueue() consumer {
	return to("SQS", func(trial) []string { return []string{"--sink", "sqs:" + targetQueue} })
}

// alone is the binary with each kind of sink. HTTP, S3, Kafka and OpenSearch go to servers that discard what they read.
func alone() []consumer {
	return []consumer{
		to("stdout", func(trial) []string { return []string{"--sink", "-"} }),
		to("file", func(t trial) []string { return []string{"--sink", "file:" + t.folder} }),
		to("gzip file", func(t trial) []string { return []string{"--sink", "file:" + t.folder, "--gzip"} }),
		to("HTTP", func(t trial) []string { return []string{"--sink", t.drainURL} }),
		to("S3", func(trial) []string { return []string{"--sink", "s3://bench/"} }),
		to("Kafka", func(t trial) []string { return []string{"--sink", t.kafkaURL} }),
		to("OpenSearch", func(t trial) []string { return []string{"--sink", t.searchURL} }),
		to("file and HTTP", func(t trial) []string { return []string{"--sink", "file:" + t.folder, "--sink", t.drainURL} }),
	}
}

// toLake is the binary writing to a folder in each format and to S3, with and without dedupe.
func toLake() []consumer {
	const (
		gzipped = `"gzip":true`
		parquet = `"format":"parquet","columns":{"order":"integer","customer":"string","paid":"boolean",` +
			`"sku":{"type":"string","from":".lines[0].sku"},"price":{"type":"decimal(12,2)","from":".lines[0].price"}}`
		noDedupe = `,"dedupe":false`
	)
	to := func(name string, url func(trial) string, options string) consumer {
		return consumer{
			name: name, attend: readOutput,
			config: func(t trial) string { return fmt.Sprintf(`{"sink":{"url":%q,%s}}`, url(t), options) },
			command: func(t trial) *exec.Cmd {
				cmd := exec.Command(t.binary, append([]string{"capture", "--config", t.configPath}, t.queueURLs...)...)
				cmd.Env = []string{"AWS_ENDPOINT_URL_S3=" + t.drainURL}
				return cmd
			},
		}
	}
	folder, bucket := func(t trial) string { return "file:" + t.folder }, func(trial) string { return "s3://bench/" }
	return []consumer{
		to("to gzip file", folder, gzipped),
		to("… without dedupe", folder, gzipped+noDedupe),
		to("to Parquet file", folder, parquet),
		to("… without dedupe", folder, parquet+noDedupe),
		to("to Iceberg in a folder", func(t trial) string { return "iceberg+file:" + t.folder }, `"dedupe":true`),
		to("to S3", bucket, gzipped),
		to("… without dedupe", bucket, gzipped+noDedupe),
		to("to Parquet in S3", bucket, parquet),
	}
}

func named(consumers []consumer, names ...string) []consumer {
	return slices.DeleteFunc(consumers, func(c consumer) bool { return !slices.Contains(names, c.name) })
}

func baseline() consumer {
	return consumer{name: "plain SDK", attend: readOutput, command: func(t trial) *exec.Cmd {
		return exec.Command(os.Args[0], append([]string{"-as-baseline", t.commit.String()}, t.queueURLs...)...)
	}}
}

// readOutput passes on the start of each line, which is all that the benchmark looks at.
func readOutput(_ trial, _ io.Writer, stdout io.Reader, see func([]byte)) {
	lines := bufio.NewReaderSize(stdout, 1<<20)
	for atStart := true; ; {
		part, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		if atStart {
			see(part)
		}
		atStart = !more
	}
}

// playFlow opens a capture, and acknowledges each checkpoint a commit's time after reading it.
func playFlow(t trial, stdin io.Writer, stdout io.Reader, see func([]byte)) {
	var bindings []string
	for _, url := range t.queueURLs {
		bindings = append(bindings, fmt.Sprintf(`{"resourceConfig":{"queueUrl":%q}}`, url))
	}
	// A write fails only once the process has ended, which measure notices.
	_, _ = fmt.Fprintf(stdin, `{"open":{"capture":{"bindings":[%s],"config":{"region":%q,"advanced":{"endpoint":%q},`+
		`"credentials":{"aws_access_key_id":%q,"aws_secret_access_key":%[4]q}}}}}`+"\n", strings.Join(bindings, ","), region, t.endpoint, fakeKey)
	if t.commit == never {
		return
	}
	readOutput(t, stdin, stdout, func(line []byte) {
		if !bytes.HasPrefix(line, []byte(`{"checkpoint"`)) {
			see(line)
			return
		}
		time.AfterFunc(t.commit, func() { _, _ = io.WriteString(stdin, `{"acknowledge":{"checkpoints":1}}`+"\n") })
	})
}
