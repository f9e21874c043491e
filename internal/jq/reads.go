package jq

// Reads lists the values that an expression reads. Each has one path, or several as in .a // .b,
// given as the names of the fields on the way. An invalid expression reads nothing.
func Reads(expression string) (reads [][][]string) {
	query, err := parse(expression)
	if err != nil {
		return nil
	}
	for _, r := range traceQuery(query).reads {
		alternatives := make([][]string, len(r.paths))
		for i, p := range r.paths {
			for _, s := range p {
				if s.kind == stepField {
					alternatives[i] = append(alternatives[i], s.name)
				}
			}
		}
		reads = append(reads, alternatives)
	}
	return reads
}
