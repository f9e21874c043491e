package simulation

import (
	"hash/crc32"
	"slices"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/simulation/check"
)

const receive = "ReceiveMessage"

// A callFault is what goes wrong with one call to SQS.
type callFault struct {
	name   string
	effect check.Effect
	localsqs.Fault
}

func answer(effect check.Effect, code string) callFault {
	return callFault{code, effect, localsqs.Fault{Error: code}}
}

// outageFaults can befall any call, and for any length of time.
func outageFaults() []callFault {
	return []callFault{
		answer(check.Transient, "500"), answer(check.Transient, "502"), answer(check.Transient, "503"),
		answer(check.Transient, "504"), answer(check.Transient, "429"),
		answer(check.Transient, "RequestThrottled"), answer(check.Transient, "ThrottlingException"),
		{"lost request", check.Transient, localsqs.Fault{DropRequest: true}},
		{"lost answer", check.Transient, localsqs.Fault{DropResponse: true}},
		{"hung request", check.Transient, localsqs.Fault{Hang: true}},
		{"hung answer", check.Transient, localsqs.Fault{HangResponse: true}},
	}
}

func transientFaults(d random, action string) []callFault {
	faults := append(outageFaults(),
		answer(check.Transient, "ExpiredToken"), answer(check.Transient, "ExpiredTokenException"),
		callFault{"cut answer", check.Transient, localsqs.Fault{CutResponse: true}},
		callFault{"empty answer", check.Transient, localsqs.Fault{EmptyBody: true}},
		callFault{"late request", check.Transient, localsqs.Fault{Delay: d.upTo(8 * time.Second)}},
		callFault{name: "late answer", effect: check.Late},
		callFault{"no Content-Length", check.Unsized, localsqs.Fault{OmitContentLength: true}},
	)
	switch action {
	case receive:
		damage := callFault{"bad checksum", check.Damaged, localsqs.Fault{CorruptBody: true, CorruptAt: d.IntN(10)}}
		ghost := callFault{"poll that outlives its caller", check.Unharmed, localsqs.Fault{OutliveCancel: true}}
		return append(faults, answer(check.Transient, "KmsThrottled"), answer(check.Transient, "OverLimit"), damage, damage, damage, ghost, ghost)
	case check.Delete, check.Change:
		entries := callFault{"failed entries", check.Transient, localsqs.Fault{FailEntries: []int{0, d.IntN(10), d.IntN(10)}}}
		entries.FailEntries = entries.FailEntries[d.IntN(2):]
		return append(faults, entries, entries, entries, entries)
	}
	return faults
}

// fatalFaults are those that no repeat of the call would get past.
func fatalFaults(action string) []callFault {
	switch action {
	case check.Delete:
		return []callFault{answer(check.Permanent, "AccessDenied"), answer(check.Refused, "QueueDoesNotExist"), answer(check.Refused, "ReceiptHandleIsInvalid")}
	case check.Change:
		return []callFault{answer(check.Refused, "MessageNotInflight"), answer(check.Refused, "InvalidParameterValue")}
	case receive:
		var faults []callFault
		for _, code := range []string{
			"AccessDenied", "QueueDoesNotExist", "InvalidAddress", "InvalidSecurity",
			"KmsAccessDenied", "KmsDisabled", "KmsNotFound", "KmsInvalidState", "KmsInvalidKeyUsage", "KmsOptInRequired",
		} {
			faults = append(faults, answer(check.Permanent, code))
		}
		return faults
	}
	return []callFault{{}} // an engine that only wanted the backlog's size ignores a failure
}

func (p *plan) spares(f callFault) bool {
	return p.spared>>(crc32.ChecksumIEEE([]byte(f.name))%64)&1 == 1
}

// chooseFault needs the world's lock.
func (p *process) chooseFault(action string) callFault {
	now := p.now()
	for _, o := range p.outages {
		if o.From <= now && now < o.To && (o.action == "" || o.action == action) {
			return o.fault
		}
	}
	switch {
	case action == check.Change && p.deniedFrom != 0 && now >= p.deniedFrom:
		return callFault{"denied extension", check.Denied, localsqs.Fault{Error: "AccessDenied"}}
	case now >= p.faultPeriod:
	case p.random.chance(p.callFaults):
		if faults := slices.DeleteFunc(transientFaults(p.random, action), p.spares); len(faults) > 0 {
			return pick(p.random, faults...)
		}
	case p.random.chance(p.fatalFaults):
		return pick(p.random, fatalFaults(action)...)
	}
	return callFault{}
}
