package triage

import (
	"context"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/format/recording"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
)

// Record writes a recording of the queue to out, under its binding's name if that is not empty.
// Only a scan that does not fail gives it its end line.
func Record(ctx context.Context, client *sqs.Client, out io.Writer, name string, options ScanOptions) (ScanResult, error) {
	var writer *recording.Writer
	return Scan(ctx, client, Visitor{
		Begin: func(queue sqsapi.Queue) (err error) {
			header := recording.HeaderFor(queue.URL, name)
			header.Attributes = queue.Attributes
			writer, err = recording.NewWriter(out, header)
			return err
		},
		Message: func(m *sqswire.Delivery) error {
			if m.Corrupt {
				return fmt.Errorf("recording message %q: %w", m.ID, recording.ErrChecksum)
			}
			return writer.WriteReceived(&m.Message, recording.Verbatim(*m.Verbatim))
		},
		End:      func() error { return writer.End() },
		verbatim: true,
	}, options)
}
