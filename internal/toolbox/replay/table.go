package replay

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/format/stored"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/internal/table"
)

var (
	errNoDocuments = errors.New("the table has no " + table.Document + " column of text, as with keep_document false, and its other columns " +
		"are not whole documents: to send its rows as new messages, export them as JSON Lines and use send")
	errDeleteFiles = errors.New("another engine has deleted or changed rows of the table with delete files, which replay does not apply, " +
		"so those rows would come back: have that engine rewrite the table without them, as Athena's OPTIMIZE and Spark's rewrite_data_files do")
)

// An archiveTable is the part of an [Archive] that is a snapshot of an Iceberg table.
type archiveTable struct {
	storage    *storage.Storage
	documentID int
	files      []tableFile // in the order of the archive's
}

// A tableFile is what a manifest says of a data file.
type tableFile struct {
	object.Info
	place       datafile.Place
	rows        int64
	parquet     bool
	first, last time.Time // bounds of _time; zero if they are unknown
	queue       string    // that of every row; empty if there are several, or it is unknown
}

// OpenTable lists the live files of a table's current snapshot, in the order in which their rows were written.
func OpenTable(ctx context.Context, t *snapshot.Table, m *catalog.Metadata) (*Archive, error) {
	a := &Archive{table: &archiveTable{storage: t.Storage(), documentID: fieldID(m, table.Document, iceberg.PrimitiveTypes.String)}}
	if a.table.documentID == 0 {
		return nil, errNoDocuments
	} else if m.Current == nil {
		return a, nil
	}
	for _, err := range t.Files(ctx, m.Current, snapshot.Filter{Deletes: true}) {
		return nil, cmp.Or(err, errDeleteFiles)
	}
	timeID, queueID := fieldID(m, table.Time, iceberg.PrimitiveTypes.TimestampTz), fieldID(m, table.Queue, iceberg.PrimitiveTypes.String)
	var placer datafile.Placer
	for file, err := range t.Files(ctx, m.Current, snapshot.Filter{}) {
		if err != nil {
			return nil, err
		}
		a.table.files = append(a.table.files, newTableFile(file, placer.Next(file), timeID, queueID))
	}
	slices.SortFunc(a.table.files, func(a, b tableFile) int { return a.place.Compare(b.place) })
	for _, file := range a.table.files {
		a.files = append(a.files, file.Info)
	}
	return a, nil
}

// fieldID finds a standard column, even if it has been renamed. It returns 0 if the table has none of that type.
func fieldID(m *catalog.Metadata, name string, wanted iceberg.Type) int {
	id := snapshot.FindColumns(m, name)[0]
	if stored, found := m.Schema.FindTypeByID(id); found && stored.Equals(wanted) {
		return id
	}
	return 0
}

func newTableFile(f snapshot.File, place datafile.Place, timeID, queueID int) tableFile {
	file := tableFile{
		Info:  object.Info{Key: f.FilePath(), Size: f.FileSizeBytes()},
		place: place, rows: f.Count(), parquet: f.FileFormat() == iceberg.ParquetFile,
	}
	bounds := func(id int) (lower, upper []byte) {
		if nulls, counted := f.NullValueCounts()[id]; !counted || nulls > 0 {
			return nil, nil
		}
		return f.LowerBoundValues()[id], f.UpperBoundValues()[id]
	}
	if lower, upper := bounds(timeID); len(lower) == 8 && len(upper) == 8 {
		file.first = time.UnixMicro(int64(binary.LittleEndian.Uint64(lower)))
		file.last = time.UnixMicro(int64(binary.LittleEndian.Uint64(upper))).Add(time.Microsecond - 1) // _time is rounded down
	}
	if lower, upper := bounds(queueID); slices.Equal(lower, upper) { // shortened bounds differ
		file.queue = string(lower)
	}
	return file
}

func (t *archiveTable) read(ctx context.Context, index int, visit stored.Visitor) error {
	f := t.files[index]
	if !f.parquet {
		return errors.New("it is not a Parquet file: have the engine that wrote it rewrite it as one")
	}
	file, err := t.storage.Open(ctx, f.Key, f.Size)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	documents, err := stored.ReadColumn(io.NewSectionReader(file, 0, file.Size()), t.documentID, visit)
	if err == nil && documents < f.rows {
		return fmt.Errorf("%d of its %d rows have no %s, so no sink wrote them: export them as JSON Lines and use send", f.rows-documents, f.rows, table.Document)
	}
	return err
}
