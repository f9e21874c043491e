package jq

import "github.com/itchyny/gojq"

func compileGuarded(query *gojq.Query) (*gojq.Code, error) {
	return gojq.Compile(query, gojq.WithVariables([]string{"$__budget"}), gojq.WithFunction("sha256", 0, 0, hashSHA256))
}
