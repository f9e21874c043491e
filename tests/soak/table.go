package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/johannesboyne/gofakes3"
	"github.com/parquet-go/parquet-go"
)

// A table is the Iceberg table in the lake's bucket. It is read with none of the code that wrote it.
type table struct{ s3 gofakes3.Backend }

// read returns the rows of the current snapshot.
func (t table) read() (documents []document, err error) {
	location, err := t.manifestList()
	if err != nil {
		return nil, err
	}
	list, err := t.open(location)
	if err != nil {
		return nil, err
	}
	manifests, err := iceberg.ReadManifestList(list)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	for _, manifest := range manifests {
		rows, err := t.rowsOf(manifest)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", manifest.FilePath(), err)
		}
		documents = append(documents, rows...)
	}
	return documents, nil
}

// manifestList returns the location of the current snapshot's. A kill can leave the version hint behind, so that is not used.
func (t table) manifestList() (string, error) {
	keys, err := t.keys("orders/metadata/v")
	if err != nil {
		return "", err
	}
	const pattern = "orders/metadata/v%d.metadata.json"
	latest := 0
	for _, key := range keys {
		var version int
		if _, err := fmt.Sscanf(key, pattern, &version); err == nil {
			latest = max(latest, version)
		}
	}
	newest, err := t.open(fmt.Sprintf(pattern, latest))
	if err != nil {
		return "", err
	}
	var metadata struct {
		Current   int64 `json:"current-snapshot-id"`
		Snapshots []struct {
			ID           int64  `json:"snapshot-id"`
			ManifestList string `json:"manifest-list"`
		}
	}
	if err := json.NewDecoder(newest).Decode(&metadata); err != nil {
		return "", err
	}
	for _, snapshot := range metadata.Snapshots {
		if snapshot.ID == metadata.Current {
			return snapshot.ManifestList, nil
		}
	}
	return "", errors.New("the table has no current snapshot")
}

func (t table) rowsOf(manifest iceberg.ManifestFile) (documents []document, err error) {
	content, err := t.open(manifest.FilePath())
	if err != nil {
		return nil, err
	}
	entries, err := iceberg.ReadManifest(manifest, content, true)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		file, err := t.open(entry.DataFile().FilePath())
		if err != nil {
			return nil, err
		}
		rows, err := parquet.Read[document](file, file.Size())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.DataFile().FilePath(), err)
		}
		documents = append(documents, rows...)
	}
	return documents, nil
}

// open takes a key or a location.
func (t table) open(location string) (*bytes.Reader, error) {
	object, err := t.s3.GetObject(lakeBucket, strings.TrimPrefix(location, "s3://"+lakeBucket+"/"), nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	defer object.Contents.Close()
	content, err := io.ReadAll(object.Contents)
	return bytes.NewReader(content), err
}

func (t table) keys(prefix string) (keys []string, err error) {
	listing, err := t.s3.ListBucket(lakeBucket, &gofakes3.Prefix{HasPrefix: true, Prefix: prefix}, gofakes3.ListBucketPage{})
	if err != nil {
		return nil, err
	}
	for _, object := range listing.Contents {
		keys = append(keys, object.Key)
	}
	return keys, nil
}

// search looks in every object, also in those that were never committed or have been compacted.
func (t table) search(found *leaks) error {
	keys, err := t.keys("")
	if err != nil {
		return err
	}
	for _, key := range keys {
		content, err := t.open(key)
		if err != nil {
			return err
		}
		if err := found.searchFile(key, content); err != nil {
			return err
		}
	}
	return nil
}
