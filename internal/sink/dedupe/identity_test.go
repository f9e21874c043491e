package dedupe

import "testing"

func TestWhichDocumentsAreTheSame(t *testing.T) {
	const message = `"queueUrl":"https://a.example/1/q","messageId":"m"`
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{"another delivery", `{"at":1,"_meta":{` + message + `,"approximateReceiveCount":1}}`, `{"at":2,"_meta":{` + message + `,"approximateReceiveCount":2}}`, true},
		{"another endpoint", `{"_meta":{` + message + `}}`, `{"_meta":{"queueUrl":"https://b.example/1/q","messageId":"m"}}`, true},
		{"another part", `{"_meta":{` + message + `,"part":1}}`, `{"_meta":{` + message + `,"part":11}}`, false},
		{"the same part", `{"n":1,"_meta":{` + message + `,"part":1,"approximateReceiveCount":1}}`, `{"n":1,"_meta":{` + message + `,"part":1}}`, true},
		{"a part of another split", `{"n":1,"_meta":{` + message + `,"part":1}}`, `{"n":2,"_meta":{` + message + `,"part":1}}`, false},
		{"a shared key", `{"_meta":{` + message + `,"key":"k"}}`, `{"_meta":{"queueUrl":"https://a.example/1/q","messageId":"n","key":"k"}}`, false},
		{"a quoted document", `{"_meta":{` + message + `}}`, `{"a":{"_meta":{` + message + `}},"_meta":{"queueUrl":"https://a.example/1/q","messageId":"n"}}`, false},
		{"the same object", `{"a":1,"_meta":{` + message + `,"s3":{},"approximateReceiveCount":1}}`, `{"a":1,"_meta":{` + message + `,"s3":{}}}`, true},
		{"an overwritten object", `{"a":1,"_meta":{` + message + `,"s3":{}}}`, `{"a":2,"_meta":{` + message + `,"s3":{}}}`, false},
	} {
		a, okA := documentIdentity([]byte(c.a))
		b, okB := documentIdentity([]byte(c.b))
		if !okA || !okB || (a == b) != c.same {
			t.Errorf("%s: same is %t, want %t", c.name, a == b, c.same)
		}
	}
	if _, ok := documentIdentity([]byte(`{"_meta":{}}`)); ok {
		t.Error("a document without a message ID has an identity")
	}
}

func TestTheCacheDropsTheLeastRecentlyUsedFile(t *testing.T) {
	c, third := newCache(), make([]identity, maxCached/3)
	c.put(&contents{name: "a", identities: third})
	c.put(&contents{name: "b", identities: third})
	c.put(c.take("a"))
	c.put(&contents{name: "c", identities: third})
	if c.take("b") != nil || c.take("a") == nil || c.take("c") == nil || c.size != 0 {
		t.Errorf("want only b dropped and no size left, which is %d", c.size)
	}
}
