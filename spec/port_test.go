package spec

import (
	"net/url"
	"strconv"
	"testing"
)

func portExamples() map[string]bool {
	return map[string]bool{
		"http://host":                  true,
		"http://host:":                 true,
		"http://host:1/a:0":            true,
		"https://user:0@host:65535":    true,
		"https://user:pass@host":       true,
		"https://user:pa/ss@host":      true,
		"http://[::1]":                 true,
		"http://[::1]:80?a=b:c":        true,
		"file:a:0":                     true,
		"http://host:0":                false,
		"HTTP://host:65536/a@b":        false,
		"http://host:-1":               false,
		"http://host:PORT/a":           false,
		"http://user:pass@[::1]:99999": false,
		"https://host:0/a":             false,
	}
}

func TestOnlyAPortThatCannotBeDialledIsRefused(t *testing.T) {
	for text, valid := range portExamples() {
		if err := checkPort(text); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzCheckPort(f *testing.F) {
	for text := range portExamples() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		refused := checkPort(text) != nil
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" || u.Port() == "" {
			return
		}
		if port, err := strconv.Atoi(u.Port()); !refused && (err != nil || port < 1 || port > 65535) {
			t.Errorf("%q was accepted", text)
		}
	})
}
