package check

import "slices"

// order: in each sink, a part of a FIFO message is first stored after all those
// before it in its group, unless the queue's redrive policy has moved them. A dead letter waits only until they are staged.
func (ck *checker) order(sink int) {
	waiting := ck.queueOrder(sink)
	for _, w := range ck.Writes {
		for _, d := range w.Documents {
			if d.Sink != sink || !d.durable() {
				continue
			}
			group := ck.Messages[d.Message].group()
			position := slices.Index(waiting[group], partID{d.Message, d.Part})
			if position < 0 {
				continue
			}
			for _, earlier := range waiting[group][:position] {
				log := ck.logs[earlier.message]
				staged := func(a attempt) bool { return a.Outcome == Staged && a.Process == w.Process && a.To <= w.From }
				if !log.metBy(Redriven, w.To) && (!w.DeadLetter || !slices.ContainsFunc(log.attemptsAt(Output{earlier.part, sink}), staged)) {
					ck.report("order", []int{earlier.message, d.Message}, "m%d's %v was stored at %v, before part %d of m%d of its group",
						d.Message, d.Output, w.To, earlier.part, earlier.message)
				}
			}
			waiting[group] = slices.Delete(waiting[group], position, position+1)
		}
	}
}

// queueOrder lists, for each FIFO group, the parts that the sink's later documents must wait for. They need not wait
// for the dead letter of a part that a filter fails on. Without a dead-letter store, such a part blocks its group.
func (ck *checker) queueOrder(sink int) map[groupID][]partID {
	order := map[groupID][]partID{}
	for m, sent := range ck.Messages {
		if sent.Group == "" {
			continue
		}
		if sent.Category == Foreign {
			order[sent.group()] = append(order[sent.group()], partID{message: m})
		}
		for _, e := range ck.logs[m].expected {
			if (e.Sink == sink || e.Sink == NoSink) && (e.verdict != Fail || !ck.Setup.DeadLetters) {
				order[sent.group()] = append(order[sent.group()], partID{m, e.Part})
			}
		}
	}
	return order
}
