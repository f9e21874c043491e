package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAColumnTakesAnotherSpellingOfItsName(t *testing.T) {
	set := declare(t, "order_id: integer")
	for document, want := range map[string]struct {
		value   int64
		unknown bool
	}{
		`{"orderId":1}`: {1, false}, `{"ORDER_ID":1}`: {1, false}, `{"Order ID":2,"Order ID":1}`: {1, false},
		`{"orderId":2,"order_id":1,"OrderId":3}`: {1, true}, `{"order_id":null,"orderId":2}`: {0, true}, `{"_orderId":1}`: {0, true},
		`{"ORDERID":1}`: {1, false},
	} {
		values, unknown, err := fill(set, document)
		if err != nil || values[0].Int != want.value || unknown != want.unknown || len(infer(Inference{}, set, document)) > 0 != want.unknown {
			t.Errorf("%s gives %+v, %v, %v", document, values, unknown, err)
		}
	}
	if err := fillRow(set.WithoutDocument(), Row{Document: []byte(`{"orderId":1}`)}); err != nil {
		t.Error(err)
	}
	if _, _, err := fill(set, `{"orderId":1,"OrderID":2}`); err == nil || !strings.Contains(err.Error(), "both .orderId and .OrderID") {
		t.Errorf("two spellings give %v", err)
	}
	if values, _, _ := fill(declare(t, "order_id: {type: integer, from: .order_id}"), `{"orderId":1}`); !values[0].Null {
		t.Error("from is not exact")
	}
}

func TestAKeyWithoutSeparatorsMustFitOneColumn(t *testing.T) {
	set := declare(t, "a_bc: integer\nab_c: integer\nv1_2: integer")
	values, unknown, err := fill(set, `{"abc":1,"v12":2}`)
	if err != nil || !unknown || slices.ContainsFunc(values, func(v Value) bool { return !v.Null }) {
		t.Errorf("got %+v, %v, %v", values, unknown, err)
	}
}

func TestAMisfitIsNullOnlyIfAConfiguredColumnHasIt(t *testing.T) {
	set := declare(t, "order_id: string").With([]Field{{"orderId", Column{Name: "n", Type: Integer}}})
	if values, _, err := fill(set, `{"orderId":"x"}`); err != nil || !values[1].Null {
		t.Errorf("got %+v, %v", values, err)
	}
	if _, _, err := fill(set, `{"orderId":"x","order_id":"y"}`); err == nil {
		t.Error("the value is lost")
	}
}

func TestSpellingsAreRememberedUpToALimit(t *testing.T) {
	set, document, values := declare(t, "order_id: json"), []byte(`{"orderId":1,"other":2}`), make([]Value, 1)
	if n := testing.AllocsPerRun(10, func() { _ = set.Extract(document, values) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	for i := range maxCachedKeys {
		set.speller.columnFor(fmt.Append(nil, i))
	}
	if set.speller.columnFor([]byte("OrderID")) != 0 || len(*set.speller.cache.Load()) != maxCachedKeys {
		t.Errorf("%d keys are remembered", len(*set.speller.cache.Load()))
	}
}
