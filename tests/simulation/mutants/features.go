package main

// featureMutants are bugs in reading objects, splitting, filters, fan-out, dedupe, commits, the removal of queues, and Flow's session.
func featureMutants() []mutant {
	return []mutant{
		{
			"a download that is cut short is taken for the whole object", "durability",
			"internal/stage/s3event/reader.go", "if r.broken == io.EOF {", "if r.broken != nil {",
		},
		{
			"a message is deleted once its first part commits", "durability",
			"capture/part.go", "p.lease.closePart()", "p.lease.settle(Dropped, nil)",
		},
		{
			"a message does not wait for the dead letter of a part that a stage rejected", "durability",
			"capture/part_writer.go", "tally.open.Add(1)", "tally.open.Add(1)\n\t\tif item.Rejection != nil {\n\t\t\tdefer p.Commit()\n\t\t}",
		},
		{
			"a filter that drops one part drops the whole message", "durability",
			"capture/stages.go", "dropped = true", "dropped = true\n\t\t\tl.Commit()",
		},
		{
			"what a mistyped filter drops is deleted", "durability",
			"capture/held_drops.go", "d.doubt() == nil || !dropped", "true",
		},
		{
			"the rejection limit counts parts", "rejection limit",
			"internal/stage/letters.go", "MessageID: r.message.ID}", "MessageID: r.message.ID + string(rune(r.next))}",
		},
		{
			"rejections go on past the limit", "rejection limit",
			"internal/reject/limit.go", "len(l.rejected) >= l.Max {", "len(l.rejected) >= 2*l.Max {",
		},
		{
			"a FIFO group's next chunk of parts does not wait for the last", "order",
			"capture/part_writer.go", "group == nil || group.lastChunk == nil", "true",
		},
		{
			"the parts of a message share one ID", "fidelity",
			"capture/sink.go", "strconv.Itoa(it.Part)", "strconv.Itoa(0)",
		},
		{
			"a message is deleted once its first sink commits", "durability",
			"capture/part_writer.go", "p.lease.openParts.Add(1)", "if tally == &p.ownTally {\n\t\t\tp.lease.openParts.Add(1)\n\t\t}",
		},
		{
			"a FIFO document overtakes one that a sink's filter failed on", "order",
			"capture/stages.go", "l.fail(result.Failure)", "l.set.mu.Lock()\n\t\t\tl.failure = result.Failure\n\t\t\tl.set.mu.Unlock()",
		},
		{
			"a slow sink sends a message back, to be written to the other sinks again", "duplicates",
			"capture/part_writer.go", "tally.open.Add(1)",
			"tally.open.Add(1)\n\t\tgo func() {\n\t\t\tslow, stop := context.WithTimeout(w.q.writing, 10e9)\n\t\t\tdefer stop()\n\t\t\t<-slow.Done()\n\t\t\tp.Decline(nil)\n\t\t}()",
		},
		{
			"a sink takes queues that are not its own", "fidelity",
			"internal/stage/stages.go", "if sink.queues.Matches(", "if NewQueueMatcher(nil).Matches(",
		},
		{
			"dedupe skips a part because another part of its message is stored", "durability",
			"internal/sink/fingerprint/fingerprint.go", "func hashDocument(document []byte) []byte {",
			"func hashDocument(document []byte) []byte {\n\tdocument = jsonwalk.Member(jsonwalk.Member(document, `\"_meta\"`), `\"messageId\"`)",
		},
		{
			"dedupe skips a document whose _meta differs from the stored one's", "skips",
			"internal/sink/fingerprint/fingerprint.go", "switch string(key) {", "switch string(key) {\n\tcase `\"revision\"`:\n\t\treturn nil",
		},
		{
			"dedupe skips nothing", "dedupe",
			"internal/sink/partition/search.go", "c.record.Skip()", "",
		},
		{
			"dedupe does not check the retry of a first delivery", "dedupe",
			"internal/sink/redelivery.go", "(r.redelivered || r.retried)", "r.redelivered",
		},
		{
			"the partitions of a FIFO group are uploaded at once", "order",
			"internal/sink/partition/partition.go", "concurrency = 1", "",
		},
		{
			"a message is deleted once it is staged", "durability",
			"internal/sink/commits.go", "stagedRecord{r.Postpone(),", "stagedRecord{r.receipt,",
		},
		{
			"the retry of a commit has a new ID", "commits",
			"internal/sink/commits.go", "c.attempt(ctx, id, staged, count)", "c.attempt(ctx, uuid.NewSHA1(id, []byte{byte(attempt.Number)}), staged, count)",
		},
		{
			"a commit takes the staged batches in reverse", "order",
			"internal/sink/commitqueue.go", "batches := q.staged", "batches := q.staged\n\tslices.Reverse(batches)",
		},
		{
			"a removed queue deletes messages that have not committed", "durability",
			"capture/queue.go", "defer q.engine.forget(q)",
			"defer q.engine.forget(q)\n\t\tq.inFlight.count(func(l *lease) bool { go l.Commit(); return true })",
		},
		{
			"a removed queue releases messages that the sink is writing", "duplicates",
			"capture/queue.go", "q.inFlight.anyAwaitingCommit()", "false",
		},
		{
			"removing a queue interrupts a write that some of the sinks have taken", "drained",
			"capture/queue.go", "AfterFunc(q.removed, endReceiving)", "AfterFunc(q.removed, func() { endReceiving(); q.stopReceiving() })",
		},
		{
			"Flow's session commits before the acknowledgement", "durability",
			"internal/flow/protocol/session.go", "s.outstanding.record(batch.Receipts)",
			"s.outstanding.record(batch.Receipts)\n\t\tfor _, r := range batch.Receipts {\n\t\t\tr.Commit()\n\t\t}",
		},
		{
			"one acknowledgement from Flow commits every outstanding checkpoint", "durability",
			"internal/flow/protocol/checkpoints.go", "range c.receipts[:n]", "range c.receipts",
		},
	}
}
