package opensearch

import (
	"net/http"
	"regexp"
	"strings"

	"source-sqs/internal/sink/httpsink"
)

// indexDefect matches the faults of an index that arrive with the same error types
// as a bad document: a dynamic template that cannot be applied, or a failed shard.
var indexDefect = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`(?:analyzer|normalizer) \[.*\] (?:has not been configured in mappings|not found)`,
	`No handler for type \[`,
	`failed to find type parsed \[`,
	`unknown parameter \[.*\] on mapper`,
	`Inconsistency of field data structures across documents for field \[_`,
}, "|") + `)`)

// uncertainHint is for an error that may affect only some documents.
const uncertainHint = "fix the index or its pipeline or, if the document is at fault, set sink.max_retries to have it given up on"

// rejected reports whether the document is at fault: the status is 400, and the error is no known fault of the index.
func (it item) rejected() bool {
	return it.Status == http.StatusBadRequest && it.indexHint() == ""
}

// refusesName reports whether the index can never be written under its name.
func (it item) refusesName() bool { return it.is("invalid_index_name_exception") }

// blocksWrites reports whether the index rejects all writes.
func (it item) blocksWrites() bool { return it.stateHint() != "" }

// hint is what an operator must do about a fault of the destination, and empty if the fault is transient.
func (it item) hint() string {
	switch {
	case it.Status == http.StatusRequestTimeout, it.Status == http.StatusConflict,
		it.Status == http.StatusTooManyRequests, it.Status >= http.StatusInternalServerError:
		return ""
	case it.indexHint() != "":
		return it.indexHint()
	case it.Status == http.StatusForbidden && httpsink.SaysThrottled(it.Error.String()):
		return ""
	case it.Status == http.StatusUnauthorized, it.Status == http.StatusForbidden:
		return "allow the sink's credentials to write to the index, and to create it if it is missing"
	}
	return uncertainHint
}

// indexHint is the fix for a known fault of the index, and empty for any other error.
func (it item) indexHint() string {
	switch {
	case it.blocksWrites():
		return it.stateHint()
	case it.is("index_not_found_exception"):
		return "create the index, or let action.auto_create_index do so"
	case it.is("validation_exception") && strings.Contains(it.Error.Reason, "shards"):
		return "delete unused indexes or raise cluster.max_shards_per_node, so that the index can be created"
	case it.is("routing_missing_exception"):
		return "name an index that does not require routing"
	case it.says("pipeline with id ["), it.says("Pipeline processor configured for non-existent pipeline"):
		return "create the ingest pipeline, or remove it from the index's settings"
	}
	for c := it.Error; c != nil; c = c.CausedBy {
		if indexDefect.MatchString(c.Reason) {
			return uncertainHint
		}
	}
	return ""
}

// stateHint is the fix for an index that takes no document, whoever sends it.
func (it item) stateHint() string {
	switch {
	case it.is("index_closed_exception"):
		return "open the index"
	case it.is("cluster_block_exception"), it.is("index_create_block_exception"):
		return "lift the block on writes"
	case it.refusesName():
		return "correct the index in the sink's URL"
	case it.says("only write ops with an op_type of create"):
		return "name an index or an alias, since a data stream does not let a redelivery overwrite its document"
	case it.says("no write index is defined"):
		return "give the alias a write index"
	case it.says("Document ID is not supported"):
		return "use a Serverless collection of the type Search, which takes document IDs"
	}
	return ""
}

func (it item) is(errorType string) bool { return it.Error != nil && it.Error.Type == errorType }

func (it item) says(reason string) bool {
	return it.Error != nil && strings.HasPrefix(it.Error.Reason, reason)
}
