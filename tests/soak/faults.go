package main

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	outageKinds  = 5
	outagePeriod = 24 * time.Second
	outageCycle  = outageKinds * outagePeriod
	outageLength = 10 * time.Second
	faultOneIn   = 50
)

// An outage takes one server down, or brings it back.
type outage func(down bool) error

// causeOutages takes the servers down in turn, and leaves them all up when ctx ends.
func causeOutages(ctx context.Context, outages [outageKinds]outage) (count int, err error) {
	for ; pause(ctx, outagePeriod-outageLength); count++ {
		setDown := outages[count%len(outages)]
		if err := setDown(true); err != nil {
			return count, err
		}
		pause(ctx, outageLength)
		if err := setDown(false); err != nil {
			return count, err
		}
	}
	return count, nil
}

// A gate is in front of a server. During an outage it answers 503 or drops the connection.
type gate struct {
	next http.Handler
	down atomic.Bool
}

func (g *gate) setDown(down bool) error {
	g.down.Store(down)
	return nil
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !g.down.Load():
		g.next.ServeHTTP(w, r)
	case rand.IntN(2) == 0:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		panic(http.ErrAbortHandler)
	}
}

// transientFaults fails a share of the calls, and counts them.
func transientFaults(count *atomic.Int64) func(localsqs.Call) localsqs.Fault {
	faults := []localsqs.Fault{
		{Error: "500"},
		{Error: "503"},
		{Error: "RequestThrottled"},
		{Error: "KmsThrottled"},
		{Delay: time.Second},
		{DropRequest: true},
		{Hang: true},
		{DropResponse: true},
		{HangResponse: true},
		{CutResponse: true},
		{EmptyBody: true},
		{FailEntries: []int{0}},
		{CorruptBody: true},
		{OmitContentLength: true},
	}
	return func(call localsqs.Call) localsqs.Fault {
		// Start-up makes the other calls, and rightly gives up on a server that it has never reached.
		if !strings.Contains(call.Action, "Message") || rand.IntN(faultOneIn) > 0 {
			return localsqs.Fault{}
		}
		count.Add(1)
		return faults[rand.IntN(len(faults))]
	}
}
