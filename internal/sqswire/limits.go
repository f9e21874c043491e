package sqswire

// Limits bound what a capture takes from SQS at once, over all its queues.
type Limits struct {
	Held          int64 // messages between receive and delete
	ExtraPollers  int   // receives under way, beyond one for each queue
	ResponseBytes int64 // of the responses being worked on
}
