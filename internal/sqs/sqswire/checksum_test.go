package sqswire_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"source-sqs/internal/sqs/sqswire"
)

func TestOnlyDamagedBodiesAreCorrupt(t *testing.T) {
	shared := new(sqswire.VectorMD5)
	defer shared.Close()
	var decoders sync.WaitGroup
	for seed, vector := range []*sqswire.VectorMD5{nil, shared, shared, shared, shared} {
		decoders.Go(func() {
			random, decoder := rand.New(rand.NewPCG(uint64(seed), 1)), sqswire.Decoder{Vector: vector}
			for range 20 {
				bodies, damaged := make([]string, 1+random.IntN(sqswire.MaxBatch)), map[int]bool{}
				for i := range bodies {
					padding := strings.Repeat("x", random.IntN(5)*(32<<10)+random.IntN(130))
					cut := random.IntN(len(padding) + 1)
					bodies[i], damaged[i] = fmt.Sprint(padding[:cut], "good", i, padding[cut:]), random.IntN(4) == 0
				}
				whole := response(bodies...)
				for i := range bodies {
					if damaged[i] {
						whole = bytes.Replace(whole, fmt.Append(nil, "good", i), fmt.Append(nil, "gold", i), 1)
					}
				}
				got, err := decoder.Decode(whole)
				if err != nil || len(got) != len(bodies) {
					t.Errorf("seed %d: %d of %d messages, %v", seed, len(got), len(bodies), err)
				}
				for i := range got {
					if got[i].Corrupt != damaged[i] {
						t.Errorf("seed %d: a body of %d bytes has Corrupt %t", seed, len(got[i].Body), got[i].Corrupt)
					}
				}
			}
		})
	}
	decoders.Wait()
}

func BenchmarkChecksums(b *testing.B) {
	vector := new(sqswire.VectorMD5)
	defer vector.Close()
	for _, count := range []int{4, sqswire.MaxBatch} {
		bodies := make([]string, count)
		for i := range bodies {
			bodies[i] = strings.Repeat("x", 256<<10)
		}
		whole := response(bodies...)
		for name, decoder := range map[string]*sqswire.Decoder{"scalar": {}, "vector": {Vector: vector}} {
			b.Run(fmt.Sprint(count, " bodies, ", name), func(b *testing.B) {
				var buffer []byte
				b.SetBytes(int64(len(whole)))
				for b.Loop() {
					buffer = append(buffer[:0], whole...)
					if _, err := decoder.Decode(buffer); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
