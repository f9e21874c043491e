package jq

import "source-sqs/internal/jsonwalk"

// Reads lists the values that an expression reads. Each has one path, or several as in .a // .b.
// A path has only the keys on the way. An invalid expression reads nothing.
func Reads(expression string) (reads [][]jsonwalk.Path) {
	query, err := parse(expression)
	if err != nil {
		return nil
	}
	for _, r := range traceQuery(query).reads {
		alternatives := make([]jsonwalk.Path, len(r.paths))
		for i, p := range r.paths {
			for _, s := range p {
				if s.kind == stepField {
					alternatives[i] = append(alternatives[i], jsonwalk.Step{Key: s.name})
				}
			}
		}
		reads = append(reads, alternatives)
	}
	return reads
}
