package localsqs_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/localsqs"
)

// A model is a FIFO queue as a plain list, in order of sending. A body's first letter is its group.
type model []*modelled

type modelled struct {
	body        string
	hiddenUntil time.Time
	delivery    types.Message
}

func (m *modelled) hidden() bool { return time.Now().Before(m.hiddenUntil) }

// receivable lists groups in order of their heads, each as far as its first hidden message.
func (queue model) receivable() (messages model) {
	seen := map[byte]bool{}
	for _, head := range queue {
		group := head.body[0]
		for _, m := range queue {
			if m.body[0] == group && !seen[group] {
				if m.hidden() {
					break
				}
				messages = append(messages, m)
			}
		}
		seen[group] = true
	}
	return messages
}

func (queue model) receive(r *fixture, limit int) {
	due := queue.receivable()
	due = due[:min(limit, len(due))]
	var bodies []string
	for _, m := range due {
		bodies = append(bodies, m.body)
	}
	for i, delivery := range r.expectFrom(sqs.ReceiveMessageInput{MaxNumberOfMessages: int32(limit)}, strings.Join(bodies, " ")) {
		due[i].delivery, due[i].hiddenUntil = delivery, time.Now().Add(30*time.Second)
	}
}

func TestFIFOQueueAgreesWithAPlainModel(t *testing.T) {
	for seed := range uint64(10) {
		simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
			r.t.Logf("seed %d", seed)
			random := rand.New(rand.NewPCG(seed, 0))
			var queue model
			for step := range 400 {
				held := slices.DeleteFunc(slices.Clone(queue), func(m *modelled) bool { return !m.hidden() })
				r.wantDepth(localsqs.Depth{Visible: len(queue) - len(held), InFlight: len(held)})
				switch choice := random.IntN(10); {
				case choice < 3:
					queue = append(queue, &modelled{body: fmt.Sprintf("%c%d", 'a'+random.IntN(4), step)})
					r.send(queue[len(queue)-1].body)
				case choice < 5 || len(held) == 0:
					queue.receive(r, 1+random.IntN(10))
				case choice < 7:
					m := held[random.IntN(len(held))]
					r.must(r.delete(m.delivery))
					queue = slices.DeleteFunc(queue, func(other *modelled) bool { return other == m })
				case choice < 9:
					m, seconds := held[random.IntN(len(held))], 20*random.Int32N(4)
					r.must(r.hide(m.delivery, seconds))
					m.hiddenUntil = time.Now().Add(time.Duration(seconds) * time.Second)
				default:
					time.Sleep(10 * time.Second)
				}
			}
		})
	}
}
