package flow

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/flow/protocol"
	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// maxBindingProblems is about as many as fit the 2,048 bytes of an error that Flow shows.
const maxBindingProblems = 10

var errNoResourceConfig = errors.New(`resourceConfig is missing: write the binding as {"resourceConfig":{"queueUrl":...}}`)

// load reads a capture's configuration, and reports the endpoint's problems and the bindings' together.
func load(c *protocol.CaptureSpec, log logrus.FieldLogger) (*sqs.Client, capture.Options, error) {
	var problems []string
	endpoint, err := spec.ParseEndpoint(c.Config)
	if err != nil {
		problems = append(problems, err.Error())
	}
	endpointIsValid := err == nil
	check := func(b spec.Binding, report func(field, text string)) {
		if jq.IsConstant(b.Key) {
			report(stage.Key, "is a constant, so each document would replace the one before: read a field, as in .id")
		}
		if stage.Check(b, report); endpointIsValid {
			b.Mask.CheckKey(endpoint.MaskKey, func(_, text string) { report("mask", text) })
		}
	}
	var bindings []spec.Binding
	for i := 0; i < len(c.Bindings) && len(problems) < maxBindingProblems; i++ {
		binding, err := spec.ParseBinding(c.Bindings[i].ResourceConfig, check)
		if len(c.Bindings[i].ResourceConfig) == 0 {
			err = errNoResourceConfig
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("bindings[%d]: %v", i, err))
		}
		bindings = append(bindings, binding)
	}
	streams, err := dsm.Configure(endpoint.DataStreams, os.Getenv)
	if err != nil {
		problems = append(problems, err.Error())
	}
	if len(problems) > 0 {
		return nil, capture.Options{}, errors.New(strings.Join(problems, "; "))
	}
	streams.Log = log
	aws, err := connect.Static(endpoint)
	if err != nil {
		return nil, capture.Options{}, err
	}
	payloads := connect.Account{Config: aws, Endpoint: endpoint.Advanced.Endpoint}.Payloads()
	// An expression that fails on every document must fail the task, where the user sees it.
	runner, err := stage.NewRunner(stage.Options{S3: payloads, MaskKey: endpoint.MaskKey, RejectionLimit: reject.DefaultLimit, Log: log})
	return connect.SQS(aws), capture.Options{Bindings: bindings, Runner: runner, Log: log, Streams: dsm.New(streams), VectorMD5: true}, err
}
