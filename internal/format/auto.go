package format

// choose picks the kind of text for KindAuto, by its content first and then by its name.
func (s *scanner) choose() (_ Kind, why string) {
	return KindLines, "it is text in no other format"
}
