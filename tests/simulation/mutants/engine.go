package main

// engineMutants are bugs that one queue, one sink and one document for each message are enough to show.
func engineMutants() []mutant {
	return []mutant{
		{
			"a dead letter that was not written is committed", "durability",
			"internal/sink/letter.go", "if err == nil {\n\t\t\td.deadLetters.health.succeeded()", "if err == nil || ctx.Err() != nil {\n\t\t\td.deadLetters.health.succeeded()",
		},
		{
			"a FIFO message overtakes one with a bad checksum", "order",
			"capture/admit.go", "if group.refusal == nil {", "if group.refusal == nil || group.refusal.hideFor > 0 {",
		},
		{
			"a lease is extended only once", "duplicates",
			"capture/visibility.go", "l.window = visibilityWindow{from: started, length: c.Visibility}", "l.unchangeable = true",
		},
		{
			"a committed message that returns is not recognised", "duplicates",
			"capture/admit.go", "d.ReceiveCount > 1 {", "d.ReceiveCount < 1 {",
		},
		{
			"a rejected batch is not halved to the end", "dead letters",
			"internal/sink/delivery.go", "rejected && len(batch.Records) > 1", "rejected && len(batch.Records) > 2",
		},
		{
			"the window of messages never fills", "memory",
			"capture/poll.go", "p.shared.held.Load() >= p.shared.maxHeld ||", "",
		},
		{
			"the sink never fills", "memory",
			"internal/sink/batcher.go", "return s.pending.fullBatch() != nil", "return false",
		},
		{
			"the memory of a broken response is not given back", "drained",
			"capture/response.go", "\t\tbudget.release(size)\n", "",
		},
		{
			"a response that finds no memory is dropped", "backpressure",
			"capture/response.go", "return p.spool(response, size, window)", `return nil, fmt.Errorf("no memory")`,
		},
		{
			"a spooled response is read back without waiting for memory", "memory",
			"capture/response.go", "p.shared.budget.acquire(p.receiving, b.size) != nil {\n\t\treturn b.work != nil\n\t}\n\tb.work = p.shared.workspaces.get(b.size)\n\tb.work.reserved, b.work.response = b.size,",
			"false {\n\t\treturn b.work != nil\n\t}\n\tb.work = p.shared.workspaces.get(b.size)\n\tb.work.reserved, b.work.response = 0,",
		},
		{
			"a FIFO message that must wait is released at once", "redelivery",
			"capture/admit.go", "refusal{after: earlier}", "refusal{}",
		},
		{
			"a stop waits too long for SQS", "stop",
			"capture/stop.go", "stopCallsBy = 9 * time.Second", "stopCallsBy = 12 * time.Second",
		},
		{
			"a stop releases nothing", "release",
			"capture/inflight.go", "s.release(l, refusal{})", "s.remove(l)",
		},
		{
			"KMS throttling ends the capture", "retries",
			"internal/aws/awserr/classify.go", ` || strings.Contains(code, "Throttl")`, "",
		},
		{
			"a goroutine outlives the capture", "goroutines",
			"capture/stop.go", "t.markSinkClosed()", "t.markSinkClosed()\n\tgo func() { <-make(chan int) }()",
		},
	}
}
