package secret_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/secret"
)

// readings returns files whose password, at first "old", is each value in turn and then stays the last.
func readings(values ...string) (_ *secret.Files, reads *int) {
	reads = new(int)
	return secret.NewFiles(map[string]secret.Field{"password": {Loaded: "old", Read: func() (string, error) {
		*reads++
		if value := values[min(*reads, len(values))-1]; value != "" {
			return value, nil
		}
		return "", errors.New("is empty")
	}}}), reads
}

func TestARefusedCallIsRepeatedOnlyWithANewValue(t *testing.T) {
	for name, c := range map[string]struct{ read, tried []string }{
		"replaced":      {[]string{"new"}, []string{"old", "new"}},
		"unchanged":     {[]string{"old"}, []string{"old"}},
		"briefly empty": {[]string{"", "", "new"}, []string{"old", "new"}},
		"empty":         {[]string{""}, []string{"old"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			files, _ := readings(c.read...)
			var tried []string
			files.Do(t.Context(), func() bool {
				tried = append(tried, secret.Latest(files, "password", "old"))
				return true
			})
			if !slices.Equal(tried, c.tried) || secret.Latest(files, "password", "from a flag") != "from a flag" {
				t.Errorf("%s: tried %q, want %q, and a flag's value to stay", name, tried, c.tried)
			}
		})
	}
}

func TestFilesAreReadOnlyAfterARefusalAndOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, reads := readings("old")
		for i := range 400 {
			files.Do(t.Context(), func() bool { return i >= 100 })
			time.Sleep(10 * time.Millisecond)
		}
		if *reads != 3 {
			t.Errorf("3 s of refusals caused %d readings", *reads)
		}
	})
}
