package check

import "slices"

// Undrained lists the messages that were in SQS at the end and should not have been. Those that may stay are
// foreign ones, those with a rejected part where there is no dead-letter store, and whatever is behind them in a
// FIFO group. Once those fill the in-flight limit, SQS delivers no more of their queue.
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
	limit := h.Setup.InFlightLimit
	blocked, ahead, staying := map[groupID]bool{}, map[string]int{}, map[string]int{}
	for m, sent := range h.Messages {
		if copies[m] > 0 && sent.Group != "" {
			ahead[sent.Queue]++
		}
		switch group := sent.group(); {
		case copies[m] == 0 || blocked[group] || limit > 0 && ahead[sent.Queue] > limit:
		case h.Setup.staysInQueue(sent):
			blocked[group] = sent.Group != ""
			staying[sent.Queue] += copies[m]
		default:
			undrained = append(undrained, m)
		}
	}
	return slices.DeleteFunc(undrained, func(m int) bool { return limit > 0 && staying[h.Messages[m].Queue] >= limit })
}
