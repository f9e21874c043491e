package main

import (
	"context"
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
	sqs      *localsqs.Server
	s3       *s3mem.Backend
	database *database
	archive  archive
	folder   string       // has the archive, the dead letters and the logs
	exports  atomic.Int64 // to the Datadog agent

	sqsGate, uploadsGate, lakeGate gate
	listeners                      []*httptest.Server
}

func newServers(folder string, d *database) (*servers, error) {
	s := &servers{
		// SQS makes no spontaneous duplicates here: dedupe does not cover a copy that claims to be a first delivery.
		sqs:      localsqs.New(localsqs.Options{Latency: 10 * time.Millisecond, ShortReceives: 0.1}),
		s3:       s3mem.New(),
		database: d,
		archive:  archive(filepath.Join(folder, "archive")),
		folder:   folder,
	}
	s3 := gofakes3.New(s.s3).Server()
	s.sqsGate.next, s.uploadsGate.next, s.lakeGate.next = s.sqs, s3, s3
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
		"DATABASE_URL=" + s.database.sinkURL,
		"DD_TRACE_AGENT_URL=" + serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.exports.Add(1) }), &idle.other),
	}
}

// outages are in the order in which they happen.
func (s *servers) outages() [outageKinds]outage {
	return [outageKinds]outage{s.uploadsGate.setDown, s.lakeGate.setDown, s.archive.setDown, s.database.setDown, s.sqsGate.setDown}
}

// inspect looks for each document in each sink, and for masked values everywhere.
func (s *servers) inspect(ctx context.Context, r *result) error {
	lake := table{s.s3}
	inTable, tableErr := lake.read()
	inDatabase, databaseErr := s.database.read(ctx)
	archived, archiveErr := s.archive.read()
	letters, lettersErr := readLetters(filepath.Join(s.folder, "letters"))
	r.letters, r.exports = letters, s.exports.Load()
	r.tallies = []tally{
		tallyOf("table", r.sent.documents, inTable, nil).forbidDuplicates(),
		tallyOf("database", r.sent.documents, inDatabase, letters.refused).forbidDuplicates(),
		tallyOf("archive", r.sent.documents, archived, nil),
	}
	return errors.Join(tableErr, databaseErr, archiveErr, lettersErr,
		lake.search(&r.leaks), s.database.search(ctx, &r.leaks), r.leaks.searchFolder(s.folder))
}

func (s *servers) close() {
	s.sqs.Close() // first, to end the long polls
	for _, listener := range s.listeners {
		listener.Close()
	}
}
