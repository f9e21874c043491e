package main

import (
	"io"
	"net/http"
	"strings"
)

// answerBulk is an OpenSearch that discards what it is sent, and reports each action as done.
// Each has two lines, except the delete with which the sink checks the server.
func answerBulk(w http.ResponseWriter, r *http.Request) {
	var lines documentCounter
	if _, err := io.Copy(&lines, r.Body); err != nil {
		return // the consumer was killed
	}
	const item = `{"index":{"_index":"bench","_id":"queue-0/00000000-0000-0000-0000-000000000000","_version":1,"result":"created",` +
		`"_shards":{"total":2,"successful":2,"failed":0},"_seq_no":0,"_primary_term":1,"status":201}}`
	_, _ = io.WriteString(w, `{"took":1,"errors":false,"items":[`+strings.Repeat(item+",", max(0, int(lines.Load())/2-1))+item+"]}")
}
