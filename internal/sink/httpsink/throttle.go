package httpsink

import (
	"net/http"
	"regexp"
)

var (
	throttleWords = regexp.MustCompile(`(?i)throttl|too.?many.?requests|rate.?(?:limit|exceeded)|request.?limit.?exceeded|slow.?down`)
	// awsThrottle is the error type with which AWS's JSON services throttle, under the status 400.
	awsThrottle = regexp.MustCompile(`^\s*\{\s*"__type"\s*:\s*"[\w.#]*Throttl`)
)

// SaysThrottled reports whether an error's text is about the rate of requests.
func SaysThrottled(text string) bool { return throttleWords.MatchString(text) }

// Throttled reports whether the server is limiting the rate of requests, which some do with a status other than 429.
func (r *Response) Throttled() bool {
	byType := SaysThrottled(r.Header.Get("X-Amzn-Errortype"))
	switch r.Status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		return byType || throttleWords.Match(r.Body) || r.Header.Get("Retry-After") != "" || r.Header.Get("X-Ratelimit-Remaining") == "0"
	case http.StatusBadRequest: // whose text may quote a document, so words alone prove nothing
		return byType || awsThrottle.Match(r.Body)
	}
	return false
}
