package check

// Undrained lists the messages that were in SQS at the end and should not have been. Those that may stay are
// foreign ones, those with a rejected part where there is no dead-letter store, and whatever is behind them in a
// FIFO group. Once those fill the horizon, SQS no longer sees the rest of their queue.
func (h *History) Undrained() (undrained []int) {
	copies := make([]int, len(h.Messages))
	for _, e := range h.Events {
		if h.Ended != 0 && e.At > h.Ended {
			continue
		}
		switch e.Kind {
		case Sent, Copied:
			copies[e.Message]++
		case Deleted, Redriven:
			copies[e.Message]--
		}
	}
	blocked, ahead := map[groupID]bool{}, map[string]int{}
	for m, sent := range h.Messages {
		if copies[m] > 0 && sent.Group != "" {
			ahead[sent.Queue]++
		}
		switch group := sent.group(); {
		case copies[m] == 0 || blocked[group] || h.Setup.Horizon > 0 && ahead[sent.Queue] > h.Setup.Horizon:
		case h.Setup.staysInQueue(sent):
			blocked[group] = sent.Group != ""
		default:
			undrained = append(undrained, m)
		}
	}
	return undrained
}
