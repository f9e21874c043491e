// Package capture moves messages from SQS queues into a [Sink], and deletes each
// only once the sink says that its document is durable.
//
// [New] prepares an [Engine], and [Engine.Run] captures until it is told to stop. The
// sink is given each message as an [Item], and settles it later through its [Receipt].
//
// In the source, the way of a message reads in this order:
//
//	receive.go     a poller takes it from SQS
//	admit.go       it gets a lease in its queue's ledger, or is sent back
//	deliver.go     it becomes a document, and is written to the sink
//	visibility.go  it is kept hidden meanwhile
//	settle.go      the sink commits or declines it
//	delete.go      it is deleted
//
// engine.go starts all of that, and stop.go ends it.
package capture
