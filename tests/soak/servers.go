package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/internal/localsqs"
)

// The buckets of capture.yaml.
const uploadsBucket, lakeBucket = "uploads", "lake"

// servers are all that the replicas read from and write to.
type servers struct {
	sqs     *localsqs.Server
	s3      *s3mem.Backend
	webhook *webhook
	archive archive
	letters string       // the folder of dead letters
	exports atomic.Int64 // to the Datadog agent

	sqsGate, uploadsGate, lakeGate, webhookGate gate
	listeners                                   []*httptest.Server
}

func newServers(folder string) (*servers, error) {
	s := &servers{
		// SQS makes no spontaneous duplicates here: dedupe does not cover a copy that claims to be a first delivery.
		sqs:     localsqs.New(localsqs.Options{Latency: 10 * time.Millisecond, ShortReceives: 0.1}),
		s3:      s3mem.New(),
		webhook: new(webhook),
		archive: archive(filepath.Join(folder, "archive")),
		letters: filepath.Join(folder, "letters"),
	}
	s3 := gofakes3.New(s.s3).Server()
	s.sqsGate.next, s.uploadsGate.next, s.lakeGate.next, s.webhookGate.next = s.sqs, s3, s3, s.webhook
	return s, errors.Join(createQueues(s.sqs), s.s3.CreateBucket(uploadsBucket), s.s3.CreateBucket(lakeBucket), s.archive.create())
}

// listen gives one replica its own ports, so that its connections can be told apart, and returns them as variables.
func (s *servers) listen(idle *pools) []string {
	serve := func(handler http.Handler, p *pool) string {
		listener := httptest.NewUnstartedServer(handler)
		listener.Config.ConnState = p.track
		listener.Start()
		s.listeners = append(s.listeners, listener)
		return listener.URL
	}
	return []string{
		"AWS_ENDPOINT_URL=" + serve(&s.sqsGate, &idle.sqs),
		"AWS_ENDPOINT_URL_S3=" + serve(&s.uploadsGate, &idle.other),
		"LAKE_URL=" + serve(&s.lakeGate, &idle.other),
		"WEBHOOK_URL=" + serve(&s.webhookGate, &idle.other),
		"DD_TRACE_AGENT_URL=" + serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.exports.Add(1) }), &idle.other),
	}
}

// outages are in the order in which they happen. That of SQS does not follow one that delays the lake's writes,
// since dedupe does not cover a write that outlasts its visibility timeout.
func (s *servers) outages() [outageKinds]outage {
	return [outageKinds]outage{s.uploadsGate.setDown, s.lakeGate.setDown, s.archive.setDown, s.webhookGate.setDown, s.sqsGate.setDown}
}

// tallies looks for each of the documents in each sink.
func (s *servers) tallies(documents int) ([]tally, error) {
	lake, lakeErr := readLake(s.s3)
	archived, archiveErr := s.archive.read()
	letters, lettersErr := readLetters(s.letters)
	return []tally{
		tallyOf("lake", documents, lake, nil).forbidDuplicates(),
		tallyOf("webhook", documents, s.webhook.read(), letters),
		tallyOf("archive", documents, archived, nil),
	}, errors.Join(lakeErr, archiveErr, lettersErr)
}

func (s *servers) close() {
	s.sqs.Close() // first, to end the long polls
	for _, listener := range s.listeners {
		listener.Close()
	}
}
