package jq

import (
	"reflect"
	"strconv"

	"github.com/itchyny/gojq"
)

// visit calls found with each node of type T in a syntax tree, children first.
func visit[T any](query *gojq.Query, found func(*T)) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch {
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case v.Kind() == reflect.Pointer && !v.IsNil():
			for _, field := range v.Elem().Fields() {
				walk(field)
			}
			if node, ok := reflect.TypeAssert[*T](v); ok {
				found(node)
			}
		}
	}
	walk(reflect.ValueOf(query))
}

func signature(name string, arity int) string { return name + "/" + strconv.Itoa(arity) }

// definedNames returns the signatures of the functions and parameters that a query defines, in any scope.
func definedNames(query *gojq.Query) map[string]bool {
	names := map[string]bool{}
	visit(query, func(def *gojq.FuncDef) {
		names[signature(def.Name, len(def.Args))] = true
		for _, parameter := range def.Args {
			names[signature(parameter, 0)] = true
		}
	})
	return names
}
