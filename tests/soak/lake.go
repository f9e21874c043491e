package main

import (
	"bytes"
	"fmt"
	"io"

	"github.com/johannesboyne/gofakes3"
	"github.com/parquet-go/parquet-go"
)

// readLake returns the rows of every object in the lake's bucket.
func readLake(s3 gofakes3.Backend) (documents []document, err error) {
	listing, err := s3.ListBucket(lakeBucket, nil, gofakes3.ListBucketPage{})
	if err != nil {
		return nil, err
	}
	for _, object := range listing.Contents {
		rows, err := readParquetObject(s3, object.Key)
		if err != nil {
			return nil, fmt.Errorf("the lake's object %s: %w", object.Key, err)
		}
		documents = append(documents, rows...)
	}
	return documents, nil
}

func readParquetObject(s3 gofakes3.Backend, key string) ([]document, error) {
	object, err := s3.GetObject(lakeBucket, key, nil)
	if err != nil {
		return nil, err
	}
	defer object.Contents.Close()
	content, err := io.ReadAll(object.Contents)
	if err != nil {
		return nil, err
	}
	return parquet.Read[document](bytes.NewReader(content), int64(len(content)))
}
