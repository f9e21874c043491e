package main

// featureMutants are bugs in splitting, filters, fan-out, dedupe, the removal of queues, and Flow's session.
func featureMutants() []mutant {
	return []mutant{
		{
			"a message is deleted once its first part commits", "durability",
			"capture/parts.go", "p.lease.closePart()", "p.lease.settle(nil)",
		},
		{
			"a message does not wait for the dead letter of a part that a stage rejected", "durability",
			"capture/stages.go", "return h.q.write(rejects,", "item.Receipt.Commit()\n\treturn h.q.write(rejects,",
		},
		{
			"a filter that drops one part drops the whole message", "durability",
			"capture/stages.go", "if counts.Filtered > 0 {", "if counts.Filtered > 0 {\n\t\th.from.lease.Commit()",
		},
		{
			"what a mistyped filter drops is deleted", "durability",
			"capture/held_drops.go", "d.doubt() == nil || !dropped", "true",
		},
		{
			"the rejection limit counts parts", "rejection limit",
			"capture/stages.go", "countRejection(ctx, l.id,", "countRejection(ctx, item.Key(),",
		},
		{
			"rejections go on past the limit", "rejection limit",
			"internal/message/streak/streak.go", "len(c.rejected) >= c.Limit {", "len(c.rejected) >= 2*c.Limit {",
		},
		{
			"a FIFO group's next chunk of parts does not wait for the last", "order",
			"capture/parts.go", "group == nil || group.lastChunk == nil", "true",
		},
		{
			"the parts of a message share one ID", "fidelity",
			"capture/sink.go", "strconv.Itoa(it.Part)", "strconv.Itoa(0)",
		},
		{
			"a message is deleted once its first sink commits", "durability",
			"internal/sink/fanout/write.go", "own := item\n", "own := item\n\t\town.Receipt = receipt.original\n",
		},
		{
			"a FIFO document overtakes one that a sink's filter failed on", "order",
			"internal/sink/fanout/write.go", "blocked.Add(group)", "",
		},
		{
			"a slow sink sends a message back, to be written to the other sinks again", "duplicates",
			"internal/sink/fanout/write.go", "receipts[i].Commit()",
			"receipts[i].Commit()\n\t\tgo func() { retry.Sleep(s.done, 10*streak.Interval); receipts[i].original.Decline(nil) }()",
		},
		{
			"a sink takes queues that are not its own", "fidelity",
			"internal/sink/fanout/fanout.go", "return !Takes(b.Queues, name)", "return !Takes(nil, name)",
		},
		{
			"dedupe skips a part because another part of its message is stored", "durability",
			"internal/sink/partition/fingerprint.go", "func hashDocument(document []byte) []byte {",
			"func hashDocument(document []byte) []byte {\n\tdocument = jsonwalk.Member(jsonwalk.Member(document, `\"_meta\"`), `\"messageId\"`)",
		},
		{
			"dedupe skips a document whose _meta differs from the stored one's", "skips",
			"internal/sink/partition/fingerprint.go", "switch string(key) {", "switch string(key) {\n\tcase `\"revision\"`:\n\t\treturn nil",
		},
		{
			"dedupe skips nothing", "dedupe",
			"internal/sink/partition/search.go", "c.record.Skip()", "",
		},
		{
			"dedupe does not check the retry of a first delivery", "dedupe",
			"internal/sink/redelivery.go", "(r.redelivered || r.retries > 0)", "r.redelivered",
		},
		{
			"the partitions of a FIFO group are uploaded at once", "order",
			"internal/sink/partition/partition.go", "concurrency = 1", "",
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
			"removing a queue interrupts a write that some of the sinks have taken", "duplicates",
			"capture/queue.go", "AfterFunc(q.removed, endReceiving)", "AfterFunc(q.removed, func() { endReceiving(); q.stopReceiving() })",
		},
		{
			"Flow's session commits before the acknowledgement", "durability",
			"internal/flow/session.go", "s.outstanding.record(batch.Receipts)",
			"s.outstanding.record(batch.Receipts)\n\t\tfor _, r := range batch.Receipts {\n\t\t\tr.Commit()\n\t\t}",
		},
		{
			"one acknowledgement from Flow commits every outstanding checkpoint", "durability",
			"internal/flow/checkpoints.go", "range c.receipts[:n]", "range c.receipts",
		},
	}
}
