package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/object"
	"source-sqs/internal/stage/s3event"
)

const (
	recordsPerObject = 10_000
	objectBucket     = "bench"
	objectETag       = `"bench"`
)

// A sampleObject is what every message of a run announces.
type sampleObject struct {
	key     string
	content func() []byte
}

func (o *sampleObject) notification() string {
	return string(s3event.Announce(objectBucket, region, object.Info{Key: o.key, Size: int64(len(o.content())), ETag: objectETag}))
}

// ServeHTTP is an S3 server that has this object under every key.
func (o *sampleObject) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", objectETag)
	http.ServeContent(w, r, path.Base(o.key), time.Time{}, bytes.NewReader(o.content()))
}

// A documentCounter is an HTTP sink that counts the lines that it is sent.
type documentCounter struct{ atomic.Int64 }

func (c *documentCounter) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(c, r.Body)
}

func (c *documentCounter) Write(p []byte) (int, error) {
	c.Add(int64(bytes.Count(p, []byte("\n"))))
	return len(p), nil
}

// withStages is the binary with the HTTP sink. Each of options is a member of its binding, after a comma.
func withStages(name, options string) consumer {
	return consumer{
		name: name, attend: readOutput,
		config: func(t trial) string {
			return fmt.Sprintf(`{"maskKey":"0123456789abcdef0123456789abcdef","sink":%q,"bindings":[{"queueUrl":%q%s}]}`, t.counterURL, t.queueURLs[0], options)
		},
		command: func(t trial) *exec.Cmd {
			cmd := exec.Command(t.binary, "capture", "--config", t.configPath)
			cmd.Env = []string{"AWS_ENDPOINT_URL_S3=" + t.objectsURL}
			return cmd
		},
	}
}

func masking() []consumer {
	return []consumer{withStages("to HTTP", ""), withStages("… with a mask", `,"mask":{"customer":"hash","sku":"drop"}`)}
}

// readingObjects leaves each format to be detected. All but the load balancer's have the same records.
func readingObjects() []consumer {
	of := func(name, key string, content func() []byte) consumer {
		c := withStages(name, `,"unwrap":["s3-event"],"payloadBuckets":["`+objectBucket+`"]`)
		c.object = &sampleObject{key, sync.OnceValue(content)}
		return c
	}
	return []consumer{
		of("gzip JSON Lines", "sales.jsonl.gz", gzipped("", writeJSON)),
		of("gzip CSV", "sales.csv.gz", gzipped("id,time,customer,title,quantity,price,paid\n", writeCSV)),
		of("Parquet", "sales.parquet", asParquet),
		of("gzip ALB log", "AWSLogs/123456789012/elasticloadbalancing/us-east-1/2026/01/01/"+
			"123456789012_elasticloadbalancing_us-east-1_app.shop.0123456789abcdef_20260101T0000Z_10.0.0.1_a1.log.gz", gzipped("", writeRequest)),
	}
}

type sale struct {
	ID       int64   `json:"id"       parquet:"id"`
	Time     string  `json:"time"     parquet:"time"`
	Customer string  `json:"customer" parquet:"customer"`
	Title    string  `json:"title"    parquet:"title"`
	Quantity int64   `json:"quantity" parquet:"quantity"`
	Price    float64 `json:"price"    parquet:"price"`
	Paid     bool    `json:"paid"     parquet:"paid"`
}

func sales() []sale {
	all, random := make([]sale, recordsPerObject), rand.New(rand.NewPCG(1, 1))
	for i := range all {
		all[i] = sale{
			ID: int64(i), Time: time.Date(2026, 1, 1, 0, 0, i, 0, time.UTC).Format("2006-01-02T15:04:05.000000Z"),
			Customer: fmt.Sprintf("c-%x", random.Uint64()), Title: fmt.Sprint("Crème caramel, box of ", random.IntN(50)),
			Quantity: random.Int64N(20), Price: float64(random.IntN(100_000)) / 100, Paid: random.IntN(2) == 0,
		}
	}
	return all
}

func gzipped(header string, write func(*bytes.Buffer, sale)) func() []byte {
	return func() []byte {
		text := bytes.NewBufferString(header)
		for _, s := range sales() {
			write(text, s)
		}
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = text.WriteTo(w) // a buffer does not fail
		_ = w.Close()
		return packed.Bytes()
	}
}

func writeJSON(w *bytes.Buffer, s sale) { _ = json.NewEncoder(w).Encode(s) } // a sale has only plain fields

func writeCSV(w *bytes.Buffer, s sale) {
	fmt.Fprintf(w, "%d,%s,%s,\"%s\",%d,%v,%t\n", s.ID, s.Time, s.Customer, s.Title, s.Quantity, s.Price, s.Paid)
}

// writeRequest writes the line that an application load balancer would log for a sale.
func writeRequest(w *bytes.Buffer, s sale) {
	fmt.Fprintf(w, `https %[1]s app/shop/0123456789abcdef 192.0.2.%[2]d:%[3]d 10.0.0.2:80 0.001 0.0%02[2]d 0.000 200 200 412 %[3]d `+
		`"GET https://shop.example.com:443/customers/%[4]s HTTP/1.1" "curl/8.5.0" TLS_AES_128_GCM_SHA256 TLSv1.3 `+
		`arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/shop/0123456789abcdef "Root=1-6955b900-%024[3]x" `+
		`"shop.example.com" "-" 1 %[1]s "forward" "-" "-" "10.0.0.2:80" "200" "-" "-" TID_%[3]x`+"\n", s.Time, s.Quantity, 1024+s.ID, s.Customer)
}

func asParquet() []byte {
	var file bytes.Buffer
	if err := parquet.Write(&file, sales(), parquet.Compression(&parquet.Snappy)); err != nil {
		panic(err) // the schema is fixed, and a buffer does not fail
	}
	return file.Bytes()
}
