package awserr

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func response(status int, header, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{header: {"x"}}, Body: io.NopCloser(strings.NewReader(body))}
}

func TestIs(t *testing.T) {
	for _, c := range []struct {
		status       int
		header, body string
		want         bool
	}{
		{200, "", "<html>", false},
		{400, "", `{"__type":"QueueDoesNotExist"}`, false},
		{400, "X-Amzn-Query-Error", `{"message":"<html> is not a queue"}`, false},
		{400, "", `{"__type":"InvalidParameterValue","message":"<html> is not a group"}`, false},
		{404, "", "<Error><Code>NoSuchKey</Code></Error>", false},
		{301, "X-Amz-Bucket-Region", "", false},
		{413, "X-Amzn-Requestid", "too long", false},
		{403, "X-Amzn-Requestid", "\n<HTML>Blocked", true},
		{404, "", `{"code":404}`, true},
		{502, "", "", true},
	} {
		if got := IsErrorPage(response(c.status, c.header, c.body)); got != c.want { //nolint:bodyclose // It is a string.
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func FuzzTheBodyIsLeftWhole(f *testing.F) {
	f.Add("<html>")
	f.Add(strings.Repeat("x", peekBytes+1))
	f.Fuzz(func(t *testing.T, body string) {
		r := response(http.StatusNotFound, "", body)
		defer r.Body.Close()
		IsErrorPage(r)
		if left, err := io.ReadAll(r.Body); err != nil || string(left) != body {
			t.Errorf("%d of %d bytes are left, and the error is %v", len(left), len(body), err)
		}
	})
}
