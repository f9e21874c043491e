package jq

// isDelete reports whether any result of deleteWhen is true. The input is the document before the transform.
func (p *Program) isDelete(b *budget, input, document []byte) (deleted bool, _ error) {
	value, found, err := p.deleteWhen.first(b, document)
	for ; found; value, found, err = p.deleteWhen.next(b) {
		isTrue, isBoolean := value.(bool)
		if !isBoolean && value != nil {
			return false, rejectf(`the result is %s; it must be true, false or null, so compare it, as in .deleted == "true", .deleted == 1 or .deletedAt != null`, describe(value))
		}
		deleted = deleted || isTrue
	}
	if err == nil {
		err = p.checkDelete(input, document, deleted)
	}
	return deleted && err == nil, err
}

// checkDelete keeps a mistyped path in deleteWhen from deleting every key, or from storing deletes as live documents.
// It rejects a document whose result is in doubt, because of a path that none has had.
func (p *Program) checkDelete(input, document []byte, deleted bool) (err error) {
	for r, found := range p.deletePaths.lackedBy(document) {
		// A null on the way gives the same result however the rest is spelled, unless the transform put it there.
		if err != nil || found == undecided && r.presenceIn(input) != present {
			continue
		}
		fix := r.likelyFix(input, document)
		if fix == "" && deleted {
			fix = "nothing is deleted without it, so correct it"
		}
		if fix != "" {
			err = rejectf("the expression reads %s, which no document has had: %s or, if the field is usually absent, write %[1]s?", r.paths[0], fix)
		}
	}
	return err
}
