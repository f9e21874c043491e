//go:build race

package lake_test

// The race detector makes a capture about ten times slower.
const (
	totalMessages = 20_000
	totalKills    = 8
)
