package capacity

import "context"

// A Hold is a worker's memory for one purpose. The first of it comes from a share, so that a worker which is stuck holds up
// only the large inputs of other shares. The rest is part of the worker's claim, as is all of it once that holds any.
type Hold struct {
	claim *Claim
	share *Budget
	most  int // of the share

	shared, claimed int
}

// NewHold returns a Hold that takes up to most bytes from a share, which may be nil if most is 0.
// Workers must take their shares in the same order.
func (c *Claim) NewHold(share *Budget, most int) Hold {
	return Hold{claim: c, share: share, most: most}
}

// Size is how many bytes it holds.
func (h *Hold) Size() int { return h.shared + h.claimed }

// Resize gives back what it has above size, or waits for what it lacks. Its error is that of ctx, or a *ShortageError.
func (h *Hold) Resize(ctx context.Context, size int) error {
	if size <= h.Size() {
		h.shrink(size)
		return nil
	}
	if h.Size() == 0 { // otherwise two holds could wait for each other's bytes
		if shared := h.fromShare(size); shared > 0 {
			if err := h.share.Take(ctx, shared); err != nil {
				return err
			}
			h.shared = shared
			if h.TryGrow(size) {
				return nil
			}
			if size <= h.claim.Room() { // the claim can have it all, so small inputs may use the share during the wait
				h.Release()
			}
		}
	}
	err := h.claim.take(ctx, size-h.Size())
	if err == nil {
		h.claimed = size - h.shared
	}
	return err
}

// TryGrow is like Resize to a larger size, but reports false in place of waiting.
func (h *Hold) TryGrow(size int) bool {
	if shared := h.fromShare(size); shared > 0 {
		if !h.share.TryTake(shared) {
			return false
		}
		h.shared += shared
	}
	if !h.claim.tryTake(size - h.Size()) {
		return false
	}
	h.claimed = size - h.shared
	return true
}

// LeaveShare gives back everything if that all comes from the share, so that the next Resize can wait for the share.
func (h *Hold) LeaveShare() {
	if h.claimed == 0 {
		h.Release()
	}
}

// Release gives back everything.
func (h *Hold) Release() { h.shrink(0) }

func (h *Hold) fromShare(size int) int {
	if h.most == 0 || h.claim.Holds() {
		return 0
	}
	return min(size, h.most) - h.shared
}

func (h *Hold) shrink(size int) {
	shared := min(size, h.shared)
	h.claim.give(h.claimed - (size - shared))
	if shared < h.shared {
		h.share.Give(h.shared - shared)
	}
	h.shared, h.claimed = shared, size-shared
}
