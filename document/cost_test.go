package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

type namedBody struct{ name, body string }

// commonBodies are about 2 KB each.
func commonBodies() []namedBody {
	const sentence = "Leave the parcel with the neighbour on the second floor if nobody answers the door by noon. "
	const accented = `Livraison prévue à l'entrée \"B\" de l'immeuble, sonner deux fois.\nMerci d'avance, Zo\u00eb. `
	flat := func(text string) string {
		return `{"id":90210733,"total":149.95,"paid":true,"coupon":null,"status":"shipped",` +
			join(10, func(i int) string { return fmt.Sprintf(`"note_%d":"%s%[2]s"`, i, text) }) + "}"
	}
	order := func(lines int) string {
		return `{"id":"7c9e6679-7425-40de-944b-e07fc1f90ae7","placedAt":"2026-03-01T12:00:00Z","note":"` + accented + `","lines":[` +
			join(lines, func(i int) string {
				return fmt.Sprintf(`{"sku":"KT-%04d","title":"Stainless steel kettle, 1.7 litres","quantity":%d,"price":24.99,"gift":false}`, i*37, i+1)
			}) + "]}"
	}
	var pretty bytes.Buffer
	_ = json.Indent(&pretty, []byte(order(12)), "", "  ")
	return []namedBody{
		{"15 keys", flat(sentence)},
		{"15 keys, accents and escapes", flat(accented)},
		{"94 keys", order(18)},
		{"64 keys, pretty", pretty.String()},
		{"plain text", strings.Repeat(sentence, 22)},
	}
}

// hostileBodies are about size bytes each, and would make a careless encoder quadratic.
func hostileBodies(size int) []namedBody {
	fill := func(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }
	return []namedBody{
		{"open brackets", `{"a":` + fill("[", size)},
		{"distinct keys", "{" + join(size/10, func(i int) string { return fmt.Sprintf(`"%05x":0`, i) }) + "}"},
		{"one key", "{" + fill(`"":0,`, size) + `"":1}`},
		{"one long key", `{"` + fill(`\u0061`, size/2) + `":0,` + fill(`"\u0061":0,`, size/2) + `"a":1}`},
		{"repeats at every level", strings.Repeat("{"+fill(`"k":0,`, size/126)+`"k":`, 126) + "1" + strings.Repeat("}", 126)},
		{"repeats in small objects", `{"a":[` + fill(`{"k":0,"k":1},`, size) + "0]}"},
		{"repeated _meta", "{" + fill(`"_meta":[0],`, size/2) + `"_meta":"` + fill("x", size/2) + `"}`},
		{"half pairs", `{"a":"` + fill(`\ud800`, size) + `"}`},
		{"not UTF-8", `{"` + fill("\xff", size) + `":0}`},
		{"extreme numbers", `{"a":[` + fill("1.797693134862315807937e308,2.4703282292062327e-324,", size) + "0]}"},
		{"long fraction", fmt.Sprintf(`{"a":0.%s1e%d}`, zeros(size), size+400)},
	}
}

func join(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func TestCommonBodiesAllocateNothing(t *testing.T) {
	for _, c := range commonBodies() {
		var e Encoder
		if err := checkAgainstOracle(&e, c.body); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		m, buffer := testMessage(c.body), make([]byte, 0, 4096)
		m.Attributes = []Attribute{{"text", "String", []byte(strings.Repeat("a", 100))}, {"bytes", "Binary", []byte{1}}}
		if allocs := testing.AllocsPerRun(10, func() { e.Append(buffer, testQueue, m) }); allocs != 0 {
			t.Errorf("%s: %v allocations", c.name, allocs)
		}
	}
}

func TestHostileBodiesAreEncodedAndForgotten(t *testing.T) {
	for _, c := range hostileBodies(48 << 10) {
		var e Encoder
		if err := checkAgainstOracle(&e, c.body); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		s := &e.compactor
		if kept := max(cap(s.src), cap(s.out), cap(s.bodyMeta), cap(s.keys.members), cap(s.keys.slots), cap(s.keys.unquoted)); kept > maxScratch {
			t.Errorf("%s: scratch of %d elements was kept", c.name, kept)
		}
	}
}

func BenchmarkCommon(b *testing.B) { benchmark(b, commonBodies()) }

// The same rate at both sizes shows that time is linear.
func BenchmarkHostile(b *testing.B) {
	b.Run("128KiB", func(b *testing.B) { benchmark(b, hostileBodies(128<<10)) })
	b.Run("1MiB", func(b *testing.B) { benchmark(b, hostileBodies(1<<20)) })
}

func benchmark(b *testing.B, bodies []namedBody) {
	for _, c := range bodies {
		b.Run(c.name, func(b *testing.B) {
			var e Encoder
			m := testMessage(c.body)
			buffer := e.Append(nil, testQueue, m)
			b.SetBytes(int64(len(m.Body)))
			b.ReportAllocs()
			for b.Loop() {
				buffer = e.Append(buffer[:0], testQueue, m)
			}
		})
	}
}
