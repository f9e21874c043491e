package sink

import "source-sqs/document"

// A Letter is a document that a destination did not take, and why.
type Letter struct {
	Plugin string // the kind of destination: "opensearch", "http", "s3", "sqs" or "file"
	Target string // its index, host, bucket, queue or folder
	ID     string // the document's, which is OpenSearch's _id

	Status int // HTTP's, or 0 if there was none
	Reason string

	Document []byte            // one compact JSON object
	Original *document.Message // set if the destination takes messages and not documents
}
