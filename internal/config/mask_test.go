package config_test

import (
	"reflect"
	"strings"
	"testing"

	"source-sqs/spec"
)

const maskKey = "maskKey: " + secret + "-0123\n"

func TestMaskActionsAreInAnyLetterCase(t *testing.T) {
	file, mistakes := load(t, "c.yaml", maskKey+"bindings: [{queueUrl: a, mask: {Card: DROP, email: Hash}}]\nsink: {url: 'file:out', mask: {ip: hASH}}")
	if mistakes != "" {
		t.Fatal(mistakes)
	}
	if got := []spec.Mask{file.Bindings[0].Mask, file.Sink.Mask}; !reflect.DeepEqual(got, []spec.Mask{{"Card": "drop", "email": "hash"}, {"ip": "hash"}}) {
		t.Errorf("got %v", got)
	}
}

func TestMaskMistakes(t *testing.T) {
	const card = "mask: {card: drop}"
	for _, c := range []struct{ key, binding, sink, want string }{
		{binding: "mask: {card: " + secret + "}", want: "2: bindings[0].mask.card must be drop or hash"},
		{binding: "mask: {card: null}", want: "2: bindings[0].mask.card must be text, not null (for example drop)"},
		{binding: `mask: {"": drop}`, want: "2: bindings[0].mask has an empty name"},
		{binding: "mask: {.card: drop}", want: "2: bindings[0].mask has a path"},
		{binding: "mask: {card: drop, CARD: drop}", want: "2: bindings[0].mask.card is also given in another letter case"},
		{binding: "mask: [card]", want: `2: bindings[0].mask must be an object with fields, not a list (for example {"card":"drop","email":"hash"})`},
		{binding: "mask: {card: hash}", want: "2: bindings[0].mask needs maskKey"},
		{sink: "url: 'file:out', mask: {card: hash}", want: "3: sink.mask needs maskKey"},
		{key: secret, want: "1: maskKey must have 16 or more bytes"},
		{binding: card, sink: "url: 'file:out', format: raw", want: "3: sink.format cannot be raw, which would bypass the mask of a"},
		{binding: card, sink: "url: 'sqs:b'", want: "3: sink.url forwards each message as it arrived, which would bypass the mask of a"},
		{sink: "url: 'sqs:b', " + card, want: "3: sink.mask cannot hide anything"},
		{sink: "url: 'file:out', format: raw, " + card, want: "3: sink.mask cannot hide anything"},
		{binding: card + ", split: .Card.uses", want: `2: bindings[0].split makes documents of what is inside "Card"`},
		{binding: "split: .card", sink: "url: 'file:out', " + card, want: "3: sink.mask.card is what the split of a"},
		{binding: card + ", key: .a.card | tostring", want: `2: bindings[0].key reads "card"`},
		{binding: card + ", time: ._meta.parent.card.expiry", want: `2: bindings[0].time reads "card"`},
		{binding: "key: .card", sink: "url: 'file:out', " + card, want: `3: sink.mask drops "card", which the key of a reads`},
		{binding: card, sink: "url: 'file:out/%{.card}'", want: `3: sink.url reads "card"`},
		{binding: "mask: {card-id: drop}", sink: "url: 'file:out/%{.card-id}'", want: `3: sink.url reads "card-id"`},
		{binding: card, sink: "url: 'file:out', format: parquet, columns: {card: string}", want: `3: sink.columns.card reads "card"`},
		{sink: "url: 'file:out', format: parquet, columns: {n: {type: string, from: .card.n}}, " + card, want: `3: sink.columns.n reads "card"`},

		{binding: card, sink: "url: 'sqs:b', format: json"},
		{binding: card + ", key: .card // .id"},
		{binding: card + ", key: .card, transform: .card = .id"},
		{binding: "mask: {messageId: drop}, key: ._meta.messageId"},
		{key: secret + "-0123", binding: "mask: {card: hash}, key: .card", sink: "url: 'file:out/%{.card}'"},
	} {
		text := "maskKey: " + c.key + "\nbindings: [{queueUrl: a, " + c.binding + "}]\nsink: {" + c.sink + "}\n"
		_, got := load(t, "c.yaml", text)
		if (got == "") != (c.want == "") || !strings.HasPrefix(strings.TrimPrefix(got, "c.yaml:"), c.want) || strings.Contains(got, "\n") {
			t.Errorf("%s got %s\nwant %s", text, got, c.want)
		}
	}
}
