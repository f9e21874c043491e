package object

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// isDirectory reports whether this is a directory bucket, or an access point of one. AWS reserves these endings.
func (b *Bucket) isDirectory() bool {
	return strings.HasSuffix(b.name, "--x-s3") || strings.HasSuffix(b.name, "--xa-s3")
}

// folderOf returns a prefix up to its last slash.
func folderOf(prefix string) string { return prefix[:strings.LastIndex(prefix, "/")+1] }

// listDirectory lists a directory bucket as if it were any other. S3 lists only its whole folders, and in no order.
func (b *Bucket) listDirectory(ctx context.Context, input s3.ListObjectsV2Input, nameInErrors string) iter.Seq2[Info, error] {
	prefix, start := aws.ToString(input.Prefix), aws.ToString(input.StartAfter)
	input.Prefix, input.StartAfter = aws.String(folderOf(prefix)), nil
	return func(yield func(Info, error) bool) {
		var objects []Info
		for object, err := range b.listPages(ctx, input, nameInErrors) {
			if err != nil {
				yield(Info{}, err)
				return
			}
			if strings.HasPrefix(object.Key, prefix) && object.Key > start {
				objects = append(objects, object)
			}
		}
		slices.SortFunc(objects, func(a, b Info) int { return strings.Compare(a.Key, b.Key) })
		for _, object := range objects {
			if !yield(object, nil) {
				return
			}
		}
	}
}
