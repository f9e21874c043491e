package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/pipeline"
	"source-sqs/spec"
)

// The live demo repeats a cycle, in which one sink rejects an order and later has an outage.
const (
	demoCycle        = 3 * time.Minute
	demoRejectionAt  = 20 * time.Second
	demoOutageAt     = 45 * time.Second
	demoOutageLength = 20 * time.Second
	demoTick         = 250 * time.Millisecond
	demoBadOrder     = `"total":"unknown"`
)

// liveDemo captures generated traffic until it is stopped, and serves the status page.
func (a *app) liveDemo(ctx context.Context, f *watchFlags, server *localsqs.Server, endpoint string) error {
	watcher, err := a.watch(f)
	if err != nil {
		return err
	}
	defer watcher.stop()

	began := time.Now()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	sinks := &http.Server{Handler: demoSinks(began), ReadHeaderTimeout: time.Minute}
	go func() { _ = sinks.Serve(listener) }() // a failure shows on the page, as an outage
	defer func() { _ = sinks.Close() }()

	letters, err := os.MkdirTemp("", "source-sqs-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(letters) }()

	sinksURL := spec.Secret("http://" + listener.Addr().String())
	file := config.File{Endpoint: demoEndpoint(endpoint), Pipeline: "demo", DLQ: config.DLQ{URL: "file:" + letters}, Sinks: []config.Sink{
		{Name: "lake", URL: sinksURL + "/lake"},
		{Name: "billing", URL: sinksURL + "/billing", Queues: []string{"orders", "payments.fifo"}},
	}}
	for _, q := range demoQueues() {
		if q.stages.QueueURL, err = server.CreateQueue(q.name, nil); err != nil {
			return err
		}
		file.Bindings = append(file.Bindings, q.stages)
	}
	p, err := pipeline.NewIsolated(file, pipeline.Options{Log: a.log})
	if err != nil {
		return err
	}
	go sendDemoTraffic(ctx, server, began)
	a.log.Infof("Open http://%s in a browser. The sink billing rejects an order after %s, and has an outage after %s. Stop with Ctrl-C",
		watcher.server.Address(), demoRejectionAt, demoOutageAt)
	return a.runCapture(ctx, p, pipeline.CaptureOptions{}, watcher)
}

func demoSinks(began time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		documents, _ := io.ReadAll(r.Body)
		switch intoOutage := time.Since(began)%demoCycle - demoOutageAt; {
		case r.URL.Path != "/billing":
		case intoOutage >= 0 && intoOutage < demoOutageLength:
			http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
		case bytes.Contains(documents, []byte(demoBadOrder)):
			http.Error(w, "total must be a number", http.StatusUnprocessableEntity)
		}
	}
}

// sendDemoTraffic sends at a rate that rises and falls. Sends fail only once the server is closed.
func sendDemoTraffic(ctx context.Context, server *localsqs.Server, began time.Time) {
	clicks, order := demoQueues()[0].messages[0], 1000
	nextBadOrder := began.Add(demoRejectionAt)
	for ticks := time.Tick(demoTick); ctx.Err() == nil; <-ticks {
		load := 1 + math.Sin(time.Since(began).Seconds()/15)/2
		for range int(30 * load) {
			_ = server.Send("clicks", clicks)
		}
		for i := range int(12 * load) {
			order++
			_ = server.Send("orders", localsqs.Message{Body: fmt.Sprintf(`{"order":%d,"item":"teapot","total":24.50}`, order)})
			if i%3 == 0 {
				_ = server.Send("payments.fifo", localsqs.Message{GroupID: fmt.Sprint("till-", order%8), Body: fmt.Sprintf(`{"order":%d,"status":"settled"}`, order)})
			}
		}
		if time.Now().After(nextBadOrder) {
			nextBadOrder = nextBadOrder.Add(demoCycle)
			_ = server.Send("orders", localsqs.Message{Body: fmt.Sprintf(`{"order":%d,%s}`, order, demoBadOrder)})
		}
	}
}
