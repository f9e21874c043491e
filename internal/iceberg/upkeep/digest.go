package upkeep

import (
	"crypto/sha256"
	"path"

	"source-sqs/internal/iceberg/storage"
)

// A digest stands for a location or a partition, of which a table has too many to hold whole.
type digest [16]byte

func digestOf(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:len(digest{})])
}

func locationDigest(location string) digest { return digestOf(storage.Canonical(location)) }

// nameDigest leaves out the folder, so it is the same by whichever link or alias a file is reached.
func nameDigest(location string) digest { return digestOf(path.Base(location)) }

type digestSet map[digest]struct{}

// add reports whether d is new.
func (s digestSet) add(d digest) bool {
	before := len(s)
	s[d] = struct{}{}
	return len(s) > before
}

func (s digestSet) has(d digest) bool {
	_, ok := s[d]
	return ok
}
