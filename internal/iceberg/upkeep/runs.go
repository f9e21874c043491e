package upkeep

import "source-sqs/internal/iceberg/catalog"

const (
	// tierFiles is how many files of about one size are worth a commit while a partition is growing.
	tierFiles = 5
	// A finished partition's file is rewritten if that makes it larger by one part in finishingGrowth,
	// or if it is no more than one part in negligibleShare of the target.
	finishingGrowth = 10
	negligibleShare = 128

	// One commit holds the statistics of all its inputs in memory, so wide tables take fewer at once.
	maxColumnStatistics  = 50_000
	minInputs, maxInputs = 32, 1000
)

// A run is neighbouring files of one partition, in row order, which become one file.
type run []*entry

func (r run) size() (bytes int64) {
	for _, e := range r {
		bytes += e.size
	}
	return bytes
}

// limits bound a run, and also all the runs of one commit.
type limits struct {
	bytes int64
	files int
}

func limitsOf(m *catalog.Metadata) limits {
	return limits{targetSize(m), min(max(maxColumnStatistics/max(m.LastColumnID, 1), minInputs), maxInputs)}
}

// isFull reports whether a file is near enough to the target.
func (l limits) isFull(size int64) bool { return size >= l.bytes-l.bytes/4 }

// chooseRun returns the first run that is worth rewriting, as long as it can be, or nil. It never spans a file that
// is left out, which would put rows out of order.
//
// While a partition grows, a run must at least double its largest file, so a row is rewritten O(log n) times.
// Finishing accepts any run but one that rewrites much to gain little.
func chooseRun(files []*entry, l limits, finishing bool, available func(*entry) bool) run {
	for start := range files {
		var total, largest int64
		var doubling, worthwhile run
		end := start
		for ; end < len(files) && end-start < l.files; end++ {
			e := files[end]
			if l.isFull(e.size) || total+e.size > l.bytes || !available(e) {
				break
			}
			total, largest = total+e.size, max(largest, e.size)
			candidate, rest := run(files[start:end+1]), total-largest
			if len(candidate) < 2 {
				continue
			}
			if largest <= rest && (len(candidate) >= tierFiles || l.isFull(total)) {
				doubling = candidate
			}
			if largest/finishingGrowth <= rest || largest <= l.bytes/negligibleShare {
				worthwhile = candidate
			}
		}
		// With more files to come, the result would be rewritten again at once.
		if finishing && end-start < l.files && worthwhile != nil {
			return worthwhile
		}
		if doubling != nil {
			return doubling
		}
	}
	return nil
}
