package capacity

// A Reserve changes how many bytes a reader may hold in large buffers. It blocks until more are available, and cannot fail
// to take fewer. Nil allows everything.
type Reserve func(change int) error

// Acquire reserves size bytes until the caller calls release.
func (r Reserve) Acquire(size int) (release func(), err error) {
	reservation := &Reservation{From: r}
	return reservation.Release, reservation.Grow(size)
}

// A Reservation is what one buffer holds of a Reserve.
type Reservation struct {
	From Reserve
	size int
}

// Size is how many bytes it holds.
func (r *Reservation) Size() int { return r.size }

// Grow waits until it holds at least size bytes.
func (r *Reservation) Grow(size int) error { return r.resize(max(size, r.size)) }

// Shrink gives back what it holds above size.
func (r *Reservation) Shrink(size int) { _ = r.resize(min(size, r.size)) }

// Release gives back everything.
func (r *Reservation) Release() { r.Shrink(0) }

func (r *Reservation) resize(size int) error {
	if r.From != nil && size != r.size {
		if err := r.From(size - r.size); err != nil {
			return err
		}
	}
	r.size = size
	return nil
}
