package check

// commitsOnce: a table applies each staged batch at most once, however often its commit is attempted.
func (ck *checker) commitsOnce() {
	applied := map[int]*Write{} // by batch
	for i := range ck.Writes {
		w := &ck.Writes[i]
		for _, d := range w.Documents {
			if !w.Commit || !d.durable() {
				continue
			}
			if first := applied[d.Batch]; first != nil && first != w {
				ck.report("commits", []int{d.Message}, "one staged batch with m%d was committed at %v and again at %v", d.Message, first.To, w.To)
				return
			}
			applied[d.Batch] = w
		}
	}
}
