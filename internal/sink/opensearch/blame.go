package opensearch

import (
	"net/http"
	"regexp"
	"strings"
)

// Status alone misleads: a closed index and a bad document both give 400. Even
// the type illegal_argument_exception serves both sides, so there the reason decides.
var aboutDocument = regexp.MustCompile(`^(?:` + strings.Join([]string{
	// Of mapping and indexing.
	`mapper \[(?s:.*)\] cannot be changed from type`,
	`Mapper for \[(?s:.*)\] conflicts with existing mapper`,
	`can't merge a non object mapping`,
	`object field (?:cannot contain only whitespace|starting or ending with a)`,
	`(?:field )?name cannot (?:be (?:an )?empty|contain only)`,
	`Limit of (?:total fields|mapping depth|nested fields)`,
	`Document contains at least one immense term`,
	`DocValuesField (?s:.*) (?:is too large|appears more than once)`,
	// Of an ingest pipeline's processors.
	`field \[.*\] not present as part of path`,
	`unable to (?:convert|parse date) \[`,
	`Provided Grok expressions do not match`,
}, "|") + `)`)

// A dynamic template that cannot be applied fails every document, in the words of a mapping conflict.
var aboutTemplate = regexp.MustCompile(`(?:^| caused by )(?:` + strings.Join([]string{
	`(?:analyzer|normalizer) \[.*\] (?:has not been configured in mappings|not found)`,
	`No handler for type \[`,
	`failed to find type parsed \[`,
	`unknown parameter \[.*\] on mapper`,
}, "|") + `)`)

// blamesDocument reports whether the error is one that is known to be the document's own.
func (it item) blamesDocument() bool {
	if it.Status != http.StatusBadRequest || it.Error == nil {
		return false
	}
	switch it.Error.Type {
	case "mapper_parsing_exception":
		return !aboutTemplate.MatchString(it.Error.message())
	case "strict_dynamic_mapping_exception":
		return true
	case "illegal_argument_exception":
		return aboutDocument.MatchString(it.Error.Reason)
	}
	return false
}

// barsWrites reports whether the index would take no write of any document.
func (it item) barsWrites() bool { return it.stateCure() != "" }

// doubtfulCure is for an error that may be either side's.
const doubtfulCure = "mend the index or its pipeline or, if the document is at fault, set sink.max_retries to have it given up on"

// cure is what an operator must do about a fault of the destination, and empty if that passes by itself.
func (it item) cure() string {
	switch {
	case it.Status == http.StatusRequestTimeout, it.Status == http.StatusConflict,
		it.Status == http.StatusTooManyRequests, it.Status >= http.StatusInternalServerError:
		return ""
	case it.stateCure() != "":
		return it.stateCure()
	case it.is("index_not_found_exception"):
		return "create the index, or let action.auto_create_index do so"
	case it.Status == http.StatusUnauthorized, it.Status == http.StatusForbidden:
		return "allow the sink's credentials to write to the index, and to create it if it is missing"
	}
	return doubtfulCure
}

// stateCure is the cure for an index that takes no document, whoever sends it.
func (it item) stateCure() string {
	switch {
	case it.is("index_closed_exception"):
		return "open the index"
	case it.is("cluster_block_exception"):
		return "lift the block on writes"
	case it.is("invalid_index_name_exception"):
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
