package format

// choose picks the kind of text for KindAuto, by its content first and then by its name.
func (s *scanner) choose() (_ Kind, why string) {
	if s.isJSON(0) {
		return KindJSON, "it starts with a JSON object or array"
	}
	if s.CSV.Delimiter != 0 || len(s.CSV.Columns) > 0 {
		return KindCSV, "csv.delimiter or csv.columns is set"
	}
	if kind, why := s.logOfContent(); kind != "" {
		return kind, why
	}
	if extension := csvExtension(s.name); extension != "" {
		return KindCSV, "its name has the extension ." + extension
	}
	if kind, why := logOfKey(s.name); kind != "" {
		return kind, why
	}
	// This is last because a table's fields may hold lines of JSON.
	if s.isJSON(maxPreamble) {
		return KindJSON, "it is mostly JSON after its first lines"
	}
	return KindLines, "it is text in no other format"
}
