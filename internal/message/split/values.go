package split

import (
	"bytes"
	"encoding/json"
	"errors"
)

func (s *scanner) values() error {
	if s.skipToEnd(); s.failed() {
		return s.err
	}
	for rest := s.piece(); ; {
		var value json.RawMessage
		d := json.NewDecoder(bytes.NewReader(rest))
		if !d.More() {
			return nil
		}
		if d.Decode(&value) != nil {
			return s.emit(Piece{Data: rest, Err: errors.New("the content is not valid JSON")})
		}
		rest = rest[d.InputOffset():]
		array := value
		for _, key := range s.path {
			var members map[string]json.RawMessage
			_ = json.Unmarshal(array, &members)
			array = members[key]
		}
		var elements []json.RawMessage
		envelope := false
		if json.Unmarshal(array, &elements) != nil || elements == nil {
			elements, envelope = []json.RawMessage{value}, s.path != nil
		}
		for _, element := range elements {
			if err := s.emit(Piece{Data: element, Envelope: envelope}); err != nil {
				return err
			}
		}
	}
}
