package capture

import "testing"

func TestAPollAsksForNoMoreThanItsPoolHolds(t *testing.T) {
	q := &queue{shared: &resources{receiveBytes: 4 << 20}}
	for size, want := range map[int64]int{0: 4, 1000: 10, 2 << 20: 2, 6 << 20: 1} {
		if q.messageSize.Store(size); q.messagesThatFit() != want {
			t.Errorf("after messages of %d bytes it asks for %d, want %d", size, q.messagesThatFit(), want)
		}
	}
}
