package storage

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"source-sqs/internal/object"
)

const (
	fileScheme = "file://"
	s3Scheme   = "s3://"

	// PyIceberg ends a location at these, unless it is a bare path, and it decodes no escapes.
	endOfURLPath = "#?"
)

// Canonical returns one spelling for all those of a location, such as file:///a for /a and file:/a, and s3:// for s3a://.
// As in other engines, nothing in a location is percent-encoded.
func Canonical(location string) string {
	if strings.HasPrefix(location, "/") {
		return fileScheme + path.Clean(location)
	}
	scheme, rest, _ := strings.Cut(location, ":")
	switch strings.ToLower(scheme) {
	case "s3", "s3a", "s3n":
		if rest, ok := strings.CutPrefix(rest, "//"); ok {
			return s3Scheme + rest
		}
	case "file":
		onAnotherHost := strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, "///")
		if strings.HasPrefix(rest, "/") && !onAnotherHost {
			return fileScheme + path.Clean(rest)
		}
	}
	return location
}

// SameFolder reports whether two locations are one folder, if only through a symbolic link.
func SameFolder(a, b string) bool {
	if strings.TrimRight(Canonical(a), "/") == strings.TrimRight(Canonical(b), "/") {
		return true
	}
	stat := func(location string) os.FileInfo {
		if bucket, path, err := split(location); err == nil && bucket == "" {
			info, _ := os.Stat(path) // nil is the same as no other
			return info
		}
		return nil
	}
	return os.SameFile(stat(a), stat(b))
}

// ProbeFolder returns where to try a write in place of a folder, so that no folder is made for it.
func ProbeFolder(folder string) string {
	bucket, path, err := split(folder)
	if err != nil || bucket != "" {
		return folder
	}
	return Canonical("/" + filepath.ToSlash(object.NearestExisting(path)))
}

// LocationOf returns the location of a table in a folder or a bucket, with no slash
// at its end. It refuses one that other engines could not read. Its errors are permanent.
func LocationOf(address object.Address) (string, error) {
	locate := folderLocation
	if address.Kind == object.KindS3 {
		locate = bucketLocation
	}
	location, err := locate(address)
	if err == nil && (!utf8.ValidString(location) || strings.ContainsFunc(location, unicode.IsControl)) {
		err = errors.New("has a control character or is not UTF-8")
	}
	if err != nil {
		return "", Permanent(fmt.Errorf("the table's location %q %w, so readers could not open it: name another", location, err))
	}
	return location, nil
}

func folderLocation(address object.Address) (string, error) {
	folder, err := filepath.Abs(address.Path)
	if err != nil {
		return address.Path, fmt.Errorf("has no absolute path (%w)", err)
	}
	location := Canonical("/" + filepath.ToSlash(folder))
	if strings.ContainsAny(location, endOfURLPath) {
		return strings.TrimPrefix(location, fileScheme), nil
	}
	return location, nil
}

func bucketLocation(address object.Address) (string, error) {
	key := strings.TrimRight(address.Bucket+"/"+address.Prefix, "/")
	switch {
	case strings.ContainsAny(key, endOfURLPath):
		return s3Scheme + key, errors.New("has # or ?")
	case path.Clean("/"+key) != "/"+key:
		return s3Scheme + key, errors.New("has //, /./ or /../")
	}
	return s3Scheme + key, nil
}

// split returns a location's bucket and key, or no bucket and its path.
func split(location string) (bucket, key string, err error) {
	location = Canonical(location)
	if rest, ok := strings.CutPrefix(location, s3Scheme); ok {
		if bucket, key, _ = strings.Cut(rest, "/"); bucket == "" || !object.SafeKey(key) {
			return "", "", errors.New("the table has a file whose bucket or key S3 does not allow: check the table's location")
		}
		return bucket, key, nil
	}
	if rest, ok := strings.CutPrefix(location, fileScheme+"/"); ok {
		if filepath.VolumeName(rest) != "" {
			return "", rest, nil
		}
		return "", "/" + rest, nil
	}
	return "", "", errors.New("the table has a file that is neither in S3 nor at an absolute path: use a table whose locations begin with s3:// or file:///")
}
