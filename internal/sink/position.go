package sink

// Position is different for each record of a batch, rises in their order, and stays the same on a retry.
func (r *Record) Position() int { return r.start }

// Subset returns a batch of some of b's records, which must be in order.
func (b *Batch) Subset(records []*Record) *Batch {
	subset := *b
	subset.Records = records
	return &subset
}
