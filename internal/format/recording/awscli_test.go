package recording_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/text/encoding/unicode"

	"source-sqs/internal/format/recording"
)

const cliOutput = `{
    "Messages": [
        {
            "MessageId": "m-1",
            "ReceiptHandle": "AQEB",
            "MD5OfBody": "49f68a5c8493ec2c0bf489821c21fc3b",
            "Body": "hi",
            "Attributes": {"SentTimestamp": "1"},
            "MessageAttributes": {
                "b": {"BinaryValue": "AP8=", "DataType": "Binary"},
                "s": {"StringValue": "<é🚚>", "StringListValues": [], "BinaryListValues": [], "DataType": "String"}
            }
        }
    ]
}
`

func TestTheAWSCLIsOutputAsItIsSaved(t *testing.T) {
	next, second := strings.Replace(cliOutput, "m-1", "m-2", 1), sample()
	second.MessageId = new("m-2")
	powerShell := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	queried := func(text string) string { return text[strings.Index(text, "[") : strings.LastIndex(text, "]")+1] }
	for name, file := range map[string]string{
		"appended":          cliOutput + next,
		"on one line":       strings.ReplaceAll(cliOutput+next, "\n", ""),
		"empty receives":    "{}\n" + cliOutput + `{"Messages": []}` + next,
		"received again":    cliOutput + next + strings.Replace(cliOutput, "AQEB", "other", 1),
		"--query Messages":  "null\n" + queried(cliOutput) + "\nnull\n" + queried(next),
		"boto3":             `{"ResponseMetadata":{"RetryAttempts":0},` + cliOutput[1:] + next,
		"PowerShell":        powerShell(cliOutput + next),
		"PowerShell joined": powerShell(cliOutput) + powerShell(next),
		"byte order marks":  "\uFEFF" + cliOutput + "\uFEFF" + next,
	} {
		if _, got, err := readAll(strings.NewReader(file)); err != nil || !reflect.DeepEqual(got, []types.Message{sample(), second}) {
			t.Errorf("%s: read %+v (%v)", name, got, err)
		}
	}
}

func TestTheAWSCLIsOutputNeedsNoAttributes(t *testing.T) {
	_, got, err := readAll(strings.NewReader(`{"Messages":[{"MessageId":"m","Body":"hi","MD5OfMessageAttributes":"0"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if sent, err := strconv.ParseInt(got[0].Attributes["SentTimestamp"], 10, 64); err != nil || sent <= 0 {
		t.Errorf("got %v", got[0].Attributes)
	}
	if got[0].MD5OfMessageAttributes != nil {
		t.Error("the checksum of absent attributes was kept")
	}
}

func TestTheQueueOfTheAWSCLIsOutput(t *testing.T) {
	const group, sequenced = `"MessageGroupId":"g",`, `"MessageGroupId":"g","SequenceNumber":"1",`
	for _, c := range []struct{ path, attributes, want string }{
		{"saved/orders.json", "", "orders"},
		{"orders.json", group, "orders"},
		{"orders.json", sequenced, "orders.fifo"},
		{"orders.fifo.json", group, "orders.fifo"},
		{"orders.fifo", sequenced, "orders.fifo"},
		{"my orders.2.json", "", "my-orders-2"},
		{".json", "", "messages"},
		{strings.Repeat("a", 99), sequenced, strings.Repeat("a", 75) + ".fifo"},
	} {
		file := strings.Replace(cliOutput, `"SentTimestamp"`, c.attributes+`"SentTimestamp"`, 1)
		if reader, err := recording.NewFileReader(strings.NewReader(file), c.path); err != nil || reader.Header.Queue != c.want {
			t.Errorf("%+v gave %+v, %v", c, reader, err)
		}
	}
}

func TestFlawsInTheAWSCLIsOutput(t *testing.T) {
	edited := func(old, replacement string) string {
		return cliOutput + strings.Replace(cliOutput, old, replacement, 1)
	}
	for file, want := range map[string]string{
		edited(`"hi"`, `"ho"`):     "message 1 of the output at line 16: the body does not match",
		edited(`"hi"`, `hi`):       "line 22: not valid output of aws sqs receive-message: unexpected 'h' at column 21",
		edited(`"hi"`, `{}`):       `"Body" has an object where a string is expected`,
		edited(`"Body"`, `"Text"`): `the field "Text" is unknown`,
		edited("é", "\xe9"):        "line 26: the text is not UTF-8",
		cliOutput + cliOutput[:60]: "line 16: not valid output of aws sqs receive-message: the JSON ends too soon",
		cliOutput + `{"Messages":[{"MessageId":"m-1","Body":"other"}]}`:                   "the same MessageId and another body",
		`{"Messages":[{"MessageId":"m","Body":"b","Attributes":{"SequenceNumber":"1"}}]}`: "--attribute-names All",
	} {
		if _, _, err := readAll(strings.NewReader(file)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
