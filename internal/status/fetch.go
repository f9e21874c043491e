package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// maxReportBytes is far above the report of the most queues that a capture can have.
const maxReportBytes = 64 << 20

// ReportURL returns the URL of /status for what was given to --listen, or for the URL of the page.
func ReportURL(address string) (*url.URL, error) {
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	page, err := url.Parse(address)
	if err != nil || page.Host == "" || page.Scheme != "http" && page.Scheme != "https" {
		return nil, errors.New("must be what the capture has as --listen, such as 127.0.0.1:9090, or the URL of its status page")
	}
	page.Path, page.RawPath = strings.TrimSuffix(strings.TrimSuffix(page.Path, "/"), "/status")+"/status", ""
	return page, nil
}

// Fetch asks a running capture for its report.
func Fetch(ctx context.Context, from *url.URL) (report Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.String(), nil)
	if err != nil {
		return report, err
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return report, fmt.Errorf("no capture answers at %s (%w): check that it is running with --listen, and on this address", from.Host, failure.Err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxReportBytes)).Decode(&report) != nil || report.State == "" {
		return report, fmt.Errorf("%s answered with HTTP %d and no status report: give the address that a capture has as --listen", from.Host, response.StatusCode)
	}
	return report, nil
}
