package format

import (
	"fmt"

	"source-sqs/internal/fieldname"
	"source-sqs/internal/jsonwalk"
)

// checkWhole says why the current piece, in which the path led to no array, cannot be a document.
func (s *scanner) checkWhole(path arrayPath) error {
	if err := s.checkJSON(); err != nil || path == nil || s.exactPath {
		return err
	}
	object := s.piece()
	for _, name := range path[0] {
		member := jsonwalk.Field(object, name)
		if member == nil {
			return checkSpelling(object, name)
		}
		object = member
	}
	return nil
}

// checkSpelling reports a key that resembles a name which the object lacks.
func checkSpelling(object []byte, name string) (err error) {
	spelling := fieldname.Spell(name)
	jsonwalk.Members(object, func(key, _ []byte) {
		if key = jsonwalk.Unquote(key); err == nil && spelling.Resembles(key) {
			err = fmt.Errorf("has no %q to split, but has %.100q: correct split, or end it with %s if it is right", name, key, fieldname.ExactMark)
		}
	})
	return err
}
