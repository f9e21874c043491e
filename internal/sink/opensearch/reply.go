package opensearch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const noReason = "no reason given"

var errNotBulk = errors.New("is not that of the bulk API")

// An item is what became of one action.
type item struct {
	Status int    `json:"status"`
	Error  *cause `json:"error"`
}

func (it item) stored() bool { return it.Status/100 == 2 && it.Error == nil }

// deleted reports whether a delete left no document. A missing index is a 404 too, but has an error.
func (it item) deleted() bool {
	return it.stored() || it.Status == http.StatusNotFound && it.Error == nil
}

func (it item) conflicts() bool { return it.is("version_conflict_engine_exception") }

// The reason begins with the ID, which may have any text in it.
var conflictReason = regexp.MustCompile(`current version \[(\d+)\] is higher[a-z ]+\[\d+\]$`)

// currentVersion returns the version with which an action conflicts, or 0 if the reply does not say.
func (it item) currentVersion() (number int64) {
	if match := conflictReason.FindStringSubmatch(it.Error.Reason); match != nil {
		number, _ = strconv.ParseInt(match[1], 10, 64) // the server's versions have 64 bits
	}
	return number
}

// A cause is an OpenSearch error. Its methods accept a nil receiver.
type cause struct {
	Type     string `json:"type"`
	Reason   string `json:"reason"`
	CausedBy *cause `json:"caused_by"`
}

// message joins the reasons as Data Prepper does in a dead letter.
func (c *cause) message() string {
	var reasons []string
	for ; c != nil; c = c.CausedBy {
		reasons = append(reasons, cmp.Or(c.Reason, "unknown"))
	}
	return strings.Join(reasons, " caused by ")
}

func (c *cause) String() string {
	if c == nil {
		return noReason
	}
	return c.Type + ": " + c.message()
}

// readItems parses a bulk response. Items match actions by position, so any flaw invalidates the whole response.
// Its error is worded to follow "the reply".
func readItems(body []byte, actions int) ([]item, error) {
	var reply struct {
		Items []struct {
			Index  *item `json:"index"`
			Delete *item `json:"delete"`
		} `json:"items"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.Items == nil {
		return nil, errNotBulk
	}
	if len(reply.Items) != actions {
		return nil, fmt.Errorf("has %d items where %d were sent", len(reply.Items), actions)
	}
	items := make([]item, actions)
	for i, keyed := range reply.Items {
		it := cmp.Or(keyed.Index, keyed.Delete)
		if it == nil || it.Status == 0 {
			return nil, errNotBulk
		}
		items[i] = *it
	}
	return items, nil
}

// errorDetail is the part worth quoting of the reply to a request that failed whole.
func errorDetail(body []byte) []byte {
	var reply struct {
		Error *cause `json:"error"`
	}
	if json.Unmarshal(body, &reply) == nil && reply.Error != nil {
		body = []byte(reply.Error.String())
	}
	// For a bad signature, AWS echoes the signed request, including the session token.
	body, _, _ = bytes.Cut(body, []byte("x-amz-security-token"))
	return body
}
