// Package bounds names the engine's limits, so that tests can narrow them and the public API need not.
package bounds

// Capture bounds what a capture takes from SQS at once, over all its queues.
type Capture struct {
	Held          int64 // messages between receive and delete
	ExtraPollers  int   // receives under way, beyond one for each queue
	ResponseBytes int64 // of the responses being worked on
}
