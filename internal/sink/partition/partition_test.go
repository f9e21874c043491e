package partition

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"source-sqs/internal/object/template"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

func byField(t *testing.T) Layout {
	t.Helper()
	parsed, err := template.Parse("%{.p}", template.Key)
	if err != nil {
		t.Fatal(err)
	}
	return Layout{Template: parsed}
}

func record(group string, partition int) *sink.Record {
	return &sink.Record{Group: group, Document: fmt.Appendf(nil, `{"p":%d}`, partition)}
}

func TestGroupsStayInOrderAndRetriesRepeatTheFailedPart(t *testing.T) {
	const groups, perGroup, partitions = 50, 10, 3
	layout, random := byField(t), rand.New(rand.NewPCG(1, 2))
	batch, waiting := new(sink.Batch), map[string][]*sink.Record{}
	for n := range groups * perGroup {
		r := record(fmt.Sprint(n/perGroup), random.IntN(partitions))
		batch.Records, waiting[r.Group] = append(batch.Records, r), append(waiting[r.Group], r)
	}

	var failed []*sink.Record
	stored := 0
	for len(batch.Records) > 0 {
		err := layout.Store(t.Context(), batch, 4, func(chunk Chunk) error {
			if failed != nil && !slices.Equal(failed, chunk.Records) {
				t.Error("the retry began with another chunk")
			}
			if failed = nil; random.IntN(3) == 0 {
				failed = chunk.Records
				return errors.New("down")
			}
			for _, r := range chunk.Records {
				if queue := waiting[r.Group]; len(queue) == 0 || queue[0] != r {
					t.Errorf("a record of group %s is stored out of order, or twice", r.Group)
					return nil
				}
				waiting[r.Group] = waiting[r.Group][1:]
			}
			stored++
			return nil
		})
		if err == nil {
			batch.Records = slices.DeleteFunc(batch.Records, func(r *sink.Record) bool { return r.Failure() == nil })
		}
		for _, r := range batch.Records {
			r.Fail(nil)
		}
	}
	for group, left := range waiting {
		if len(left) > 0 {
			t.Errorf("group %s has %d records that were never stored", group, len(left))
		}
	}
	if stored > 2*perGroup*partitions {
		t.Errorf("%d records took %d chunks", groups*perGroup, stored)
	}
}

func TestARejectedPartitionHoldsBackOnlyAFIFOGroup(t *testing.T) {
	for group, want := range map[string][]string{"": {"0", "2"}, "g": {"0"}} {
		batch := &sink.Batch{Records: []*sink.Record{record(group, 0), record(group, 1), record(group, 2)}}
		var stored []string
		store := func(chunk Chunk) error {
			if chunk.Path == "1" {
				return &reject.Error{}
			}
			stored = append(stored, chunk.Path)
			return nil
		}
		err := byField(t).Store(t.Context(), batch, 1, store)
		if err != nil || !slices.Equal(stored, want) || isRejection(batch.Records[1].Failure()) != (group == "") {
			t.Errorf("group %q stored %v, with %v and %v", group, stored, err, batch.Records[1].Failure())
		}
		if err := byField(t).Store(t.Context(), batch.Subset(batch.Records[1:]), 1, store); isRejection(err) != (group != "") {
			t.Errorf("the retry of group %q gave %v", group, err)
		}
	}
}
