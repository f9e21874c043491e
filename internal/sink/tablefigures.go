package sink

import "time"

// TableFigures are what this process has done to a table that it commits to and keeps.
type TableFigures struct {
	Commits          int64     `json:"commits"` // that added rows
	LastCommit       time.Time `json:"lastCommit,omitzero"`
	Staged           int64     `json:"staged"` // documents that wait for a commit, or are in one
	FilesCompacted   int64     `json:"filesCompacted"`
	SnapshotsExpired int64     `json:"snapshotsExpired"`
	UpkeepFailures   int64     `json:"upkeepFailures"`
}

// TableFigures returns nil unless the destination has [Traits.TableFigures].
func (s *Batcher) TableFigures() *TableFigures {
	if s.traits.TableFigures == nil {
		return nil
	}
	figures := s.traits.TableFigures()
	figures.LastCommit, figures.Staged = figures.LastCommit.UTC(), s.commits.unsettled.Load()
	return &figures
}
