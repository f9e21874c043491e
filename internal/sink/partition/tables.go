package partition

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// A folder that is known to have no table is looked at again after this long, or once this many are known.
const (
	tableRecheck    = 10 * time.Minute
	maxKnownFolders = 10_000
)

// A tableGuard keeps a sink's files out of the folders of Iceberg tables. Engines delete all that a table does not use
// from its folder, at any depth.
type tableGuard struct {
	store object.Store

	mu    sync.Mutex
	known map[string]bool // the folders that are in no table
	since time.Time
}

// RefuseTable fails permanently if a prefix is in the folder of an Iceberg table.
func (l Layout) RefuseTable(ctx context.Context, prefix string) error {
	url, err := storage.TableAround(ctx, l.tables.store, prefix, -1)
	if url != "" {
		return tableError(url)
	}
	return err
}

func tableError(url string) error {
	return sink.Permanent(fmt.Errorf("%s is an Iceberg table, whose readers would never see plain files written there, and whose upkeep may delete them: "+
		"choose a folder outside it or, to add rows to it, write iceberg+%[1]s, or its catalog's URL if it has one", url))
}

// refuseTableAround looks at the folders that [Layout.RefuseTable] could not, since a queue or a field names them.
func (l Layout) refuseTableAround(ctx context.Context, chunk Chunk) error {
	if l.tables == nil || !l.Template.HasValues() {
		return nil
	}
	path := strings.TrimSuffix(l.tables.withSlashes(chunk.Path), "/") + "/"
	for end := len(l.Template.Fixed()) + 1; end <= len(path); end++ {
		if path[end-1] != '/' {
			continue
		}
		switch url, err := l.tables.tableAt(ctx, path[:end]); {
		case url == "" && err == nil:
		case !l.Template.HasFields() || end <= len(l.Template.BeforeFields().Fill(chunk.Records[0].Values(chunk.Time))):
			if err != nil {
				return err
			}
			return tableError(url)
		case err != nil: // it names the folder, which quotes the document
			return fmt.Errorf("looking for an Iceberg table: %s", awserr.Cause(err))
		default:
			return reject.New("the document's fields name a folder of an Iceberg table, whose upkeep may delete plain files: change the sink's URL")
		}
	}
	return nil
}

func (g *tableGuard) withSlashes(path string) string {
	if _, onDisk := g.store.(object.Disk); onDisk {
		return filepath.ToSlash(path)
	}
	return path
}

// tableAt returns the URL of a folder's table, or "". The folders above it are in none.
func (g *tableGuard) tableAt(ctx context.Context, folder string) (url string, err error) {
	g.mu.Lock()
	if time.Since(g.since) > tableRecheck || len(g.known) >= maxKnownFolders {
		g.known, g.since = map[string]bool{}, time.Now()
	}
	known := g.known[folder]
	g.mu.Unlock()
	if known {
		return "", nil
	}
	if url, err = storage.TableAround(ctx, g.store, folder, len(folder)-1); url == "" && err == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.known[folder] = true
	}
	return url, err
}
