package localsqs

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
)

const maxBatch = 10

func (r *request) isBatch() bool { return strings.HasSuffix(r.action, "Batch") }

// entries returns the entries of a well-formed batch, or the only one of a single call.
func (r *request) entries() ([]entry, error) {
	switch {
	case !r.isBatch():
		return []entry{r.entry}, nil
	case len(r.Entries) == 0:
		return nil, refuse("EmptyBatchRequest", "There should be at least one entry in the request.")
	case len(r.Entries) > maxBatch:
		return nil, refuse("TooManyEntriesInBatchRequest", "Maximum number of entries per request are %d. You have sent %d.", maxBatch, len(r.Entries))
	}
	for i := range r.Entries {
		id := r.Entries[i].ID
		if !isWord(id, 80, "_-") {
			return nil, refuse("InvalidBatchEntryId", "A batch entry id is 1 to 80 letters, digits, hyphens and underscores.")
		}
		if slices.ContainsFunc(r.Entries[:i], func(earlier entry) bool { return earlier.ID == id }) {
			return nil, refuse("BatchEntryIdsNotDistinct", "Id %s repeated.", id)
		}
	}
	return r.Entries, nil
}

type succeededEntry struct {
	ID string `json:"Id,omitempty"`
	sendResult
}

type failedEntry struct {
	ID          string `json:"Id"`
	Code        string
	Message     string
	SenderFault bool
}

type batchResult struct {
	Successful []succeededEntry
	Failed     []failedEntry
}

// serveEntries serves each entry by its position. An entry's error fails a single call, but not a batch.
func (s *Server) serveEntries(r *request, entries []entry, out []byte, serve func(*queue, int) (sendResult, error)) ([]byte, error) {
	batch := batchResult{Successful: make([]succeededEntry, 0, len(entries)), Failed: []failedEntry{}}
	err := s.withQueue(r.QueueURL, func(q *queue) error {
		for i := range entries {
			var result sendResult
			var err error
			if slices.Contains(r.fault.FailEntries, i) {
				err = refuse(cmp.Or(r.fault.EntryError, "InternalError"), "The entry met an injected fault.")
			} else {
				result, err = serve(q, i)
			}
			switch {
			case err == nil:
				batch.Successful = append(batch.Successful, succeededEntry{entries[i].ID, result})
			case r.isBatch():
				e := asAPIError(err)
				status, _, code := e.shape()
				batch.Failed = append(batch.Failed, failedEntry{entries[i].ID, code, e.message, status < http.StatusInternalServerError})
			default:
				return err
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return out, err
	case r.isBatch():
		return appendJSON(out, &batch), nil
	}
	return appendJSON(out, &batch.Successful[0].sendResult), nil
}

// onEntries makes an operation, single or batch, from what it does to one received message.
func onEntries(serve func(*queue, *request, *entry) error) operation {
	return func(s *Server, _ context.Context, r *request, out []byte) ([]byte, error) {
		entries, err := r.entries()
		if err != nil {
			return out, err
		}
		return s.serveEntries(r, entries, out, func(q *queue, i int) (sendResult, error) {
			return sendResult{}, serve(q, r, &entries[i])
		})
	}
}
