package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

const maskKey = "the-key-with-which-the-soak-hashes-addresses"

// A document has the fields that the soak checks.
type document struct {
	Number   int    `parquet:"number,optional" json:",string"`
	Email    string `parquet:"email,optional"`
	Quantity string `parquet:"quantity,optional"`
}

func hashed(value string) string {
	mac := hmac.New(sha256.New, []byte(maskKey))
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil))
}

// A tally says what became of the documents in one sink.
type tally struct {
	sink                        string
	stored, deadLettered, wrong int
	lost, repeated              []int // by number
	dedupes                     bool
}

// tallyOf accounts for the documents numbered below sent. Only poison may be a dead letter instead of being stored.
func tallyOf(sink string, sent int, stored, letters []document) tally {
	t := tally{sink: sink}
	copies, rejected := map[int]int{}, map[int]bool{}
	for _, d := range stored {
		if copies[d.Number]++; copies[d.Number] > 1 {
			t.repeated = append(t.repeated, d.Number)
		}
		if d.Email != hashed(emailOf(d.Number)) {
			t.wrong++
		}
	}
	for _, d := range letters {
		rejected[d.Number] = d.Quantity == poison
	}
	for n := range sent {
		switch {
		case copies[n] > 0:
			t.stored++
		case rejected[n]:
			t.deadLettered++
		default:
			t.lost = append(t.lost, n)
		}
	}
	return t
}

func (t tally) forbidDuplicates() tally {
	t.dedupes = true
	return t
}

func (t tally) check() error {
	var failures []error
	if len(t.lost) > 0 {
		failures = append(failures, fmt.Errorf("the %s lacks %d documents, such as number %d", t.sink, len(t.lost), t.lost[0]))
	}
	if t.dedupes && len(t.repeated) > 0 {
		failures = append(failures, fmt.Errorf("the %s has %d duplicates, such as number %d", t.sink, len(t.repeated), t.repeated[0]))
	}
	if t.wrong > 0 {
		failures = append(failures, fmt.Errorf("the %s has %d documents whose address is not the right hash", t.sink, t.wrong))
	}
	return errors.Join(failures...)
}
