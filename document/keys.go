package document

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// maxScratch is how many elements a scratch slice may keep from one body to the next.
const maxScratch = 4096

// fewMembers is the most members that are compared in pairs, which is quicker for so few than a table.
const fewMembers = 8

// A member is a key of an object, with its value.
type member struct {
	digest           uint64 // of the key's value, however it is spelt
	keyStart, keyEnd int    // in the input, with its quotes
	at               int    // where the member starts in the output
}

// A keySet finds the repeated keys of objects. Its hash is seeded at random, so
// that no body can be made to collide.
type keySet struct {
	seed     maphash.Seed
	members  []member // of all open objects, the innermost last
	slots    []int32  // a hash table for one object: 1 + the index of a member, or 0
	unquoted []byte
}

// name returns the value of a quoted key, which is valid until the set is next used.
func (s *keySet) name(key []byte, verbatim bool) []byte {
	if verbatim {
		return key[1 : len(key)-1]
	}
	s.unquoted = appendUnquoted(s.unquoted[:0], key)
	return s.unquoted
}

// digest returns a name itself if it fits in a word, as most do, and otherwise its hash.
func (s *keySet) digest(name []byte) uint64 {
	if len(name) > wordSize {
		return maphash.Bytes(s.seed, name)
	}
	var word uint64
	for i, b := range name {
		word |= uint64(b) << (8 * i)
	}
	return word
}

// add adds a member to the innermost object.
func (s *keySet) add(digest uint64, keyStart, keyEnd, at int) {
	s.members = append(s.members, member{digest, keyStart, keyEnd, at})
}

// mayRepeat reports false if an object is sure to have no key twice.
func mayRepeat(object []member) bool {
	if len(object) > fewMembers {
		return true
	}
	for i := range object {
		for j := range i {
			if object[i].digest == object[j].digest {
				return true
			}
		}
	}
	return false
}

// eachOverridden calls found with the index of each of an object's members whose
// key comes again later.
func (s *keySet) eachOverridden(src []byte, object []member, found func(index int)) {
	size := 4 << bits.Len(uint(len(object))) // sparse, so that few keys probe twice
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	slots, mask := s.slots, uint64(size-1)
	for i := range object {
		slot := maphash.Comparable(s.seed, object[i].digest) & mask
		for ; slots[slot] != 0; slot = (slot + 1) & mask {
			if earlier := int(slots[slot] - 1); object[earlier].digest == object[i].digest && s.sameKey(src, object[earlier], object[i]) {
				found(earlier)
				break
			}
		}
		slots[slot] = int32(i + 1)
	}
}

func (s *keySet) sameKey(src []byte, a, b member) bool {
	s.unquoted = appendUnquoted(s.unquoted[:0], src[a.keyStart:a.keyEnd])
	split := len(s.unquoted)
	s.unquoted = appendUnquoted(s.unquoted, src[b.keyStart:b.keyEnd])
	return bytes.Equal(s.unquoted[:split], s.unquoted[split:])
}

// ready makes the zero keySet usable.
func (s *keySet) ready() {
	if s.seed == (maphash.Seed{}) {
		s.seed = maphash.MakeSeed()
	}
}

func (s *keySet) reset() {
	s.members, s.slots, s.unquoted = resetScratch(s.members), resetScratch(s.slots), resetScratch(s.unquoted)
}

// resetScratch returns scratch for reuse, unless an unusual body has made it large.
func resetScratch[T any](scratch []T) []T {
	if cap(scratch) > maxScratch {
		return nil
	}
	return scratch[:0]
}
