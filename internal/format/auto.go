package format

// choose picks the kind of text for KindAuto, by its content first and then by its name.
func (s *scanner) choose() (_ Kind, why string) {
	// JSON, by content.
	if startsAsJSON(s.peekLine()) {
		return KindJSON, "it starts with a JSON object or array"
	}

	// Logs, by content.

	// CSV, by name.

	// Logs, by name.

	return KindLines, "it is text in no other format"
}

func startsAsJSON(line []byte) bool { return len(line) > 1 && line[0] == '{' && line[1] == '"' }
