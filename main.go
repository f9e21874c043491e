// Command source-sqs moves messages out of Amazon SQS and loses none.
package main

import (
	"os"

	"source-sqs/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
