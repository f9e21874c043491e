package postgres

import (
	"strings"
	"testing"
)

func TestTableNames(t *testing.T) {
	for query, want := range map[string]string{
		"":                                  `"orders.fifo"`,
		"?sslmode=require&table=Paid":       `"Paid"`,
		"?table=shop.raw_%{queue}":          `"shop"."raw_orders.fifo"`,
		"?table=%25%7Bqueue%7D":             `"orders.fifo"`,
		`?table="a.b"`:                      `"a.b"`,
		`?table=a"%3B%20DROP%20TABLE%20b--`: `"a""; DROP TABLE b--"`,
	} {
		u, err := ParseURL("postgresql://me:secret@a.invalid:1,[::1]:2/db" + query)
		if got := u.table.forQueue("orders.fifo").String(); err != nil || got != want || strings.Contains(u.connection, "table") {
			t.Errorf("%s gives %s, %v", query, got, err)
		}
	}
}

func TestLongNamesStayDistinct(t *testing.T) {
	n, long := name{table: queueField}, strings.Repeat("q", 70)
	if a, b := n.forQueue(long+"a"), n.forQueue(long+"b"); a == b || len(a.table) != MaxNameBytes {
		t.Errorf("the names are %s and %s", a, b)
	}
}

func TestBadURLsAreRefusedWithoutThePassword(t *testing.T) {
	for _, rest := range []string{
		"me:secret/x@h/db", "me:1/secret@h/db", "me:x@secret@h/db", "me:secret?a=b@h/db", "me:secret%zz@h/db",
		"me:secret@h/db?sslmode=sometimes", "h/db?password=secret&connect_timeout=x", "h/db?password=x&secret", "h?password=x@secret",
		"h/db?table=", "h/db?table=a.b.c", "h/db?table=%{yyyy}", "h/db?table=a%00", "h/db?table=" + strings.Repeat("t", 64),
	} {
		u, err := ParseURL("postgres://" + rest)
		if err == nil {
			err = u.Validate()
		}
		if err == nil || strings.Contains(err.Error()+u.Name, "secret") {
			t.Errorf("%s gives %q, %v", rest, u.Name, err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add(`postgres://me:pw@h:1/db?table="s".t_%{queue}&a=b`, "orders")
	f.Fuzz(func(t *testing.T, text, queue string) {
		u, err := ParseURL(text)
		if n := u.table.forQueue(queue); err == nil && max(len(n.schema), len(n.table)) > MaxNameBytes {
			t.Errorf("%s is too long", n)
		}
	})
}
