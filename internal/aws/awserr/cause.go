package awserr

import (
	"context"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
)

var (
	// sdkWrapping matches what the SDK and net/http put in front of a cause. Many of these have no type to look for.
	sdkWrapping = regexp.MustCompile(`operation error [\w -]+: \w+, |exceeded maximum number of attempts, \d+, |` +
		`https? response error StatusCode: \d+, (RequestID: [^,]*, )?(HostID: [^,]*, )?|request send failed, |` +
		`(request )?canceled, |(Get|Put|Post|Delete) "[^"]*": |net/http: |get identity: |get credentials: |` +
		`failed to (refresh cached|retrieve|load) credentials, |failed to resolve service endpoint, |endpoint rule error, |` +
		`failed to retrieve jwt from provide source, |serialization failed: `)
	urlUserInfo = regexp.MustCompile(`://\S*@`)
)

// Cause is what went wrong in one line, without the SDK's wording.
func Cause(err error) string {
	return strings.Join(strings.Fields(describe(err)), " ")
}

func describe(err error) string {
	if credentials, ok := errors.AsType[*CredentialsError](err); ok {
		return credentials.Error()
	}
	if page, ok := errors.AsType[*PageError](err); ok {
		return page.Error()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return describeAPIError(api, httpStatus(err))
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Error()
	}
	_, fromSDK := errors.AsType[*smithy.OperationError](err)
	_, unreadable := errors.AsType[*smithy.DeserializationError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.Is(err, context.Canceled):
		return "the call was interrupted"
	case unreadable:
		return "the answer (" + statusText(httpStatus(err)) + ") is incomplete, or is not from an AWS service"
	case fromSDK && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		return "the server closed the connection before its answer was complete"
	}
	return urlUserInfo.ReplaceAllString(sdkWrapping.ReplaceAllString(err.Error(), ""), "://")
}

func describeAPIError(api smithy.APIError, status int) string {
	const placeholder = "UnknownError" // the SDK's, for a missing code or message
	text := api.ErrorCode()
	if text == placeholder || text == "" {
		text = statusText(status)
	}
	if message := api.ErrorMessage(); message != "" && message != placeholder && !quotesCredentials(api) {
		text += ": " + strings.TrimSuffix(message, ".")
	}
	return text
}
