package destinations

import (
	"cmp"
	"context"
	"strings"
	"time"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink"
	s3sink "source-sqs/internal/sink/s3"
)

func s3Row() Row {
	return Row{
		Kind: object.KindS3, Syntax: "s3://BUCKET/PREFIX", Completion: "s3://",
		maxConcurrency: 8,
		schemes:        []string{"s3"}, takesRaw: true, takesParquet: true,
		options: strings.Fields(batchOptions + signingOptions + bucketOptions + "columns keep_document dedupe gzip"),
		parse:   object.ParseS3,
		check: func(t Target, report func(field, text string)) {
			if _, err := template.ParsePrefix(t.Address.Prefix); err != nil {
				report("url", err.Error())
			}
			if t.Config.RequiresDedupe() && t.Config.Archives() {
				report("dedupe", "cannot read objects of the storage class "+t.Config.StorageClass+": use GLACIER_IR, or archive them later with a lifecycle rule")
			}
		},
		warnings: func(a object.Address) []string { return templateWarnings(a.Prefix) },
		place: func(t Target, r *sink.Record, now time.Time) string {
			prefixes, _ := template.ParsePrefix(t.Address.Prefix) // check has accepted it
			return object.InBucket(t.Address.Bucket, prefixes.Fill(r.Values(now))).Name
		},
		allow: func(t Target, set *policy.Set) error {
			if err := set.AllowPut(t.statement, t.Address, t.Config.Access); err != nil || !t.Config.Dedupes() {
				return err
			}
			return set.AllowReadBack(t.statement, t.Address, t.Config.Access)
		},
		Open: func(ctx context.Context, t Target, env Env) (sink.Destination, error) {
			account, err := env.Account(ctx, cmp.Or(t.Config.Region, connect.DefaultRegion))
			if err != nil {
				return nil, err
			}
			return s3sink.New(account.S3(t.Config.Access), t.Address.Bucket, t.Address.Prefix, t.Config, env.Log)
		},
	}
}

// Writes reports whether an object is where the sink writes, and is named as its objects are.
func (t Target) Writes(bucket, key string) bool {
	if t.IsTable() {
		return t.inTable(bucket, key)
	}
	return t.Kind == object.KindS3 && t.Address.Bucket == bucket && s3sink.Writes(t.Address.Prefix, key)
}
