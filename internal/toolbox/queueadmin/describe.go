package queueadmin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"source-sqs/internal/sqs/sqsapi"
)

// An attributeFormat says how one attribute is shown. Its format function returns "" for a value that it does not understand.
type attributeFormat struct {
	attribute, label string
	format           func(value string) string
}

func attributeFormats() []attributeFormat {
	return []attributeFormat{
		{"QueueArn", "ARN", verbatim},
		{"ApproximateNumberOfMessages", "Backlog", verbatim},
		{"ApproximateNumberOfMessagesNotVisible", "In flight", verbatim},
		{"ApproximateNumberOfMessagesDelayed", "Delayed", verbatim},
		{"VisibilityTimeout", "Visibility timeout", period},
		{"MessageRetentionPeriod", "Retention", period},
		{"DelaySeconds", "Delivery delay", period},
		{"ReceiveMessageWaitTimeSeconds", "Receive wait", period},
		{"MaximumMessageSize", "Largest message", size},
		{"FifoQueue", "Ordered", yesOrNo},
		{"ContentBasedDeduplication", "Content deduplication", yesOrNo},
		{"DeduplicationScope", "Deduplication scope", scope},
		{"FifoThroughputLimit", "Throughput limit", scope},
		{"RedrivePolicy", "Redrive policy", redrive},
		{"RedriveAllowPolicy", "Dead letters from", deadLetterSources},
		{"SqsManagedSseEnabled", "Encrypted by SQS", yesOrNo},
		{"KmsMasterKeyId", "KMS key", verbatim},
		{"KmsDataKeyReusePeriodSeconds", "KMS data key reuse", period},
		{"Policy", "Access policy", compact},
		{"CreatedTimestamp", "Created", timestamp},
		{"LastModifiedTimestamp", "Modified", timestamp},
	}
}

// Describe returns a label and a value for every attribute. One that it does not know keeps SQS's name and value.
func Describe(q sqsapi.Queue) [][]string {
	rows := [][]string{{"Name", q.Name()}, {"Kind", q.Kind()}, {"URL", q.URL}}
	rest := map[string]string{"RedrivePolicy": ""} // whose absence is worth a row
	maps.Copy(rest, q.Attributes)
	for _, r := range attributeFormats() {
		if value, set := rest[r.attribute]; set {
			if words := r.format(value); words != "" {
				value = words
			}
			rows = append(rows, []string{r.label, value})
			delete(rest, r.attribute)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		rows = append(rows, []string{name, rest[name]})
	}
	return rows
}

func verbatim(value string) string { return value }

func yesOrNo(value string) string {
	return map[string]string{"true": "yes", "false": "no"}[strings.ToLower(value)]
}

func scope(value string) string {
	switch value {
	case "queue", "perQueue":
		return "the whole queue"
	case "messageGroup", "perMessageGroupId":
		return "each message group"
	}
	return ""
}

func period(value string) string {
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return ""
	}
	return seconds(n).words()
}

func size(value string) string {
	switch n, err := strconv.ParseUint(value, 10, 64); {
	case err != nil:
		return ""
	case n == 0 || n%(1<<10) != 0:
		return value + " bytes"
	case n%(1<<20) != 0:
		return fmt.Sprint(n>>10, " KiB")
	default:
		return fmt.Sprint(n>>20, " MiB")
	}
}

func timestamp(value string) string {
	whole, _, _ := strings.Cut(value, ".") // moto adds a fraction
	n, err := strconv.ParseUint(whole, 10, 35)
	if err != nil {
		return ""
	}
	return time.Unix(int64(n), 0).UTC().Format(time.DateTime + " UTC")
}

func redrive(policy string) string {
	if r := sqsapi.ParseRedrive(policy); r != nil {
		return r.String()
	}
	if policy == "" {
		return "none"
	}
	return ""
}

func deadLetterSources(policy string) string {
	var allowed struct {
		RedrivePermission string
		SourceQueueARNs   []string
	}
	if json.Unmarshal([]byte(policy), &allowed) != nil {
		return ""
	}
	return map[string]string{
		"allowAll": "any queue", "denyAll": "no queue", "byQueue": strings.Join(allowed.SourceQueueARNs, ", "),
	}[allowed.RedrivePermission]
}

func compact(document string) string {
	var line bytes.Buffer
	if json.Compact(&line, []byte(document)) != nil {
		return ""
	}
	return line.String()
}
