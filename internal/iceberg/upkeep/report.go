package upkeep

// A Report counts what upkeep did.
type Report struct {
	FilesRewritten   int64 // small data files that compaction replaced
	FilesWritten     int64 // those that replaced them
	BytesWritten     int64
	FilesUnreadable  int64 // data files that compaction could not read, and so leaves alone
	ManifestsMerged  int64 // into others
	SnapshotsExpired int64
	FilesDeleted     int64 // not counting old metadata files
	BytesDeleted     int64
	Failures         int64 // of tasks, which are tried again later
}

func (r *Report) add(other Report) {
	r.FilesRewritten += other.FilesRewritten
	r.FilesWritten += other.FilesWritten
	r.BytesWritten += other.BytesWritten
	r.FilesUnreadable += other.FilesUnreadable
	r.ManifestsMerged += other.ManifestsMerged
	r.SnapshotsExpired += other.SnapshotsExpired
	r.FilesDeleted += other.FilesDeleted
	r.BytesDeleted += other.BytesDeleted
	r.Failures += other.Failures
}
