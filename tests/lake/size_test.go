//go:build !race

package lake_test

const (
	totalMessages = 200_000
	totalKills    = 30
)
