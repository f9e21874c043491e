package triage

import (
	"context"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/format/recording"
	"source-sqs/internal/sqs/sqsapi"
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
		Message: func(m types.Message) error { return writer.Write(m) },
		End:     func() error { return writer.End() },
	}, options)
}
