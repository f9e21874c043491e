package status

import "testing"

func TestFiguresAreWrittenAsOnThePage(t *testing.T) {
	for want, got := range map[string]string{
		"20,460": Number(20460), "2.5": Number(2.46), "13": Number(12.5), "0": Number(0),
		"45 s": Seconds(45.2), "2 min": Seconds(125), "3 h": Seconds(10_000), "4 days": Seconds(345_600),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
