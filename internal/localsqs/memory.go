package localsqs

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// Client returns a real SDK client, with fake keys, that reaches the server through HTTPClient.
func (s *Server) Client(options ...func(*sqs.Options)) *sqs.Client {
	return sqs.New(sqs.Options{
		Region:       s.options.Region,
		BaseEndpoint: aws.String(memoryEndpoint),
		Credentials:  credentials.NewStaticCredentialsProvider("local", "local", ""),
		HTTPClient:   s.HTTPClient(),
	}, options...)
}

// HTTPClient returns a client whose every request, whatever its host, is served in memory on the caller's
// goroutine. It works inside a synctest bubble, provided that the server was made there too.
func (s *Server) HTTPClient() *http.Client { return &http.Client{Transport: memoryTransport{s}} }

type memoryTransport struct{ server *Server }

func (t memoryTransport) RoundTrip(from *http.Request) (*http.Response, error) {
	if from.Body != nil {
		defer func() { _ = from.Body.Close() }()
	}
	s := t.server
	s.mu.Lock()
	endpoint := s.endpoint
	s.mu.Unlock()

	buffer, _ := s.buffers.Get().(*[]byte)
	defer s.buffers.Put(buffer)
	out := s.exchange(from, endpoint, *buffer)
	if out.status == 0 {
		return nil, cmp.Or[error](from.Context().Err(), &net.OpError{Op: "read", Net: "memory", Err: syscall.ECONNRESET})
	}
	*buffer = out.body

	response := &http.Response{
		Status: strconv.Itoa(out.status) + " " + http.StatusText(out.status), StatusCode: out.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{}, ContentLength: int64(len(out.body)), Request: from,
		Body: responseBody{bytes.NewReader(bytes.Clone(out.sentBody())), out.fault.CutResponse, from},
	}
	out.setHeader(response.Header)
	if out.fault.OmitContentLength {
		response.ContentLength = -1
	}
	return response, nil
}

// A responseBody can be read only while its request's context lasts, like one from the network.
type responseBody struct {
	content io.Reader
	cut     bool // the connection breaks where the content ends
	request *http.Request
}

func (b responseBody) Read(p []byte) (int, error) {
	if err := b.request.Context().Err(); err != nil {
		return 0, err
	}
	n, err := b.content.Read(p)
	if b.cut && err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (responseBody) Close() error { return nil }
