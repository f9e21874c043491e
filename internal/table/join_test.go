package table

import "testing"

func TestSpellingsShareAColumnUnlessADocumentHasBoth(t *testing.T) {
	in := Inference{Numbers: Double, JoinSpellings: true}
	documents := []string{`{"orderId":1}`, `{"order_id":2}`, `{"OrderID":3}`}
	fields := infer(in, new(Set), documents...)
	if len(fields) != 1 || fields[0].YAML() != "order_id: integer" {
		t.Fatalf("got %v", fields)
	}
	for i, document := range documents {
		if values, _, err := fill(declare(t, fields[0].YAML()), document); err != nil || values[0].Int != int64(i+1) {
			t.Errorf("%s gave %v, %v", document, values, err)
		}
	}
	if fields := infer(in, new(Set), `{"orderId":1,"order_id":2}`); len(fields) != 2 {
		t.Errorf("a document with both gave %v", fields)
	}
}
