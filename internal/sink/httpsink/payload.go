package httpsink

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
	"source-sqs/internal/sqs/sqsmodel"
)

// payload returns the body of a batch's request, and its content type.
func payload(form config.Body, batch *sink.Batch) (body []byte, contentType string) {
	switch form {
	case config.BodyObject:
		return batch.Records[0].Document, "application/json"
	case config.BodyArray:
		body = append(make([]byte, 0, len(batch.Lines())+1), '[')
		for _, r := range batch.Records {
			body = append(append(body, r.Document...), ',')
		}
		body[len(body)-1] = ']'
		return body, "application/json"
	default:
		return batch.Lines(), "application/x-ndjson"
	}
}

// idempotencyKey follows from the identity and content of the documents, so it is the same whenever they are sent
// together, in any order and by any process. It ignores a user's key, which different documents may share.
// Lines have only their batch's key: hashing each of many short documents would take longer than all the other work on them.
func idempotencyKey(body config.Body, batch *sink.Batch) string {
	if body != config.BodyObject && body != config.BodyArray {
		return batch.ID.String()
	}
	sums := make([]fingerprint.Sum, len(batch.Records))
	var queue, text []byte
	for i, r := range batch.Records {
		if r.Key == "" { // nothing tells it from another with the same content
			return batch.ID.String()
		}
		if i == 0 || r.QueueURL != batch.Records[i-1].QueueURL {
			q := sqsmodel.Identify(r.QueueURL) // the endpoint in the URL may change
			queue = fmt.Appendf(queue[:0], "%q%q%q", q.Region, q.Account, q.Name)
		}
		content := fingerprint.OfDocument(r.Document)
		text = append(append(append(text[:0], content[:]...), queue...), r.Key...)
		sum := sha256.Sum256(text)
		sums[i] = fingerprint.Sum(sum[:])
	}
	slices.SortFunc(sums, fingerprint.Compare)
	const customVersion = 8
	return uuid.NewHash(sha256.New(), uuid.Nil, fingerprint.Bytes(sums), customVersion).String()
}
