package catalog

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"source-sqs/internal/iceberg/storage"
)

const (
	hintName            = "version-hint.text"
	compressionProperty = "write.metadata.compression-codec"
)

var (
	versionName  = regexp.MustCompile(`^v(\d{1,9})(\.metadata\.json|\.gz\.metadata\.json|\.metadata\.json\.gz)$`)
	metadataName = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)
)

func (c *versioned) folder() string { return c.location + "/metadata" }

func (c *versioned) file(name string) string { return c.folder() + "/" + name }

// nameOf returns a listed file's path within the folder.
func (c *versioned) nameOf(listed string) string {
	return strings.TrimPrefix(listed, storage.Canonical(c.folder())+"/")
}

func (c *versioned) versionFile(version int, gzipped bool) string {
	if gzipped {
		return c.file(fmt.Sprintf("v%d.gz.metadata.json", version))
	}
	return c.file(fmt.Sprintf("v%d.metadata.json", version))
}

// versionOf returns the N of a name like vN.metadata.json, or else zero.
func versionOf(name string) int {
	match := versionName.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	version, _ := strconv.Atoi(match[1]) // at most nine digits
	return version
}

func (m *Metadata) version() int { return versionOf(path.Base(m.File)) }

// gzipped reports whether the table's writers compress its metadata. They must agree, to compete for the same name.
func (m *Metadata) gzipped() bool {
	return strings.EqualFold(m.Properties[compressionProperty], "gzip")
}
