// Package capture moves messages from SQS queues into a [Sink], and deletes each
// message only after the sink has reported that its documents are durable.
//
// [New] prepares an [Engine], and [Engine.Run] captures until it is told to stop. The sink
// receives each document as an [Item], and later reports the outcome through the item's [Receipt].
//
// To follow a message through the source, read these files in order:
//
//	poll.go        a poller asks SQS for messages
//	response.go    the response is read, within the memory budget
//	admit.go       each message gets a lease in its queue's in-flight set, or is released
//	deliver.go     it becomes a document and is written to the sink
//	stages.go      or the stages' workers make its documents, and part_writer.go writes those
//	visibility.go  its visibility timeout is extended while the sink works
//	settle.go      the sink commits or declines it (group.go keeps FIFO order)
//	delete.go      it is deleted
//
// engine.go starts the queues, queue.go runs one of them, and stop.go shuts down.
package capture
