package schema

import (
	"cmp"
	"slices"
)

// A census counts the words that repeat, in a column that has too many for its
// tally. A word is kept only as a hash until it is seen again, so that IDs and free
// text take little. The counts are exact while there is room.
type census struct {
	once    map[uint64]struct{}
	repeats tally
	forgot  bool // some words that were seen once

	room                   *room
	onceBytes, repeatBytes int64
}

// The memory that an entry takes in a map, beside its text, and the most hashes
// that a census keeps.
const (
	bytesPerHash = 32
	bytesPerWord = 80
	maxHashes    = 1 << 21
)

// room is the memory that the censuses of one table share.
type room struct {
	left     int64
	censuses []*census
}

// maxRoom is enough for maxInputs levels with short names.
const maxRoom = 384 << 20

// newCensus starts a census from counts that are still exact.
func (r *room) newCensus(t *tally) *census {
	c := &census{once: map[uint64]struct{}{}, repeats: tally{counts: map[string]*int{}, limit: maxLevels}, room: r}
	r.censuses = append(r.censuses, c)
	for word, n := range t.counts {
		if *n == 1 {
			c.addOnce(hashOf([]byte(word)))
		} else {
			c.addRepeat(word, *n)
		}
	}
	return c
}

func (c *census) add(word []byte) {
	word = shorten(word)
	if n := c.repeats.counts[string(word)]; n != nil {
		*n++
		return
	}
	hash := hashOf(word)
	if _, again := c.once[hash]; again {
		delete(c.once, hash)
		c.addRepeat(string(word), 2)
	} else {
		c.addOnce(hash)
	}
	c.room.free()
}

func (c *census) addOnce(hash uint64) {
	if len(c.once) == maxHashes {
		c.forget()
	}
	c.once[hash] = struct{}{}
	if int64(len(c.once))*bytesPerHash > c.onceBytes { // a map never shrinks
		c.onceBytes += bytesPerHash
		c.room.left -= bytesPerHash
	}
}

func (c *census) addRepeat(word string, n int) {
	if len(c.repeats.counts) == c.repeats.limit {
		c.prune()
	}
	c.repeats.counts[word] = &n
	size := int64(bytesPerWord + len(word))
	c.repeatBytes += size
	c.room.left -= size
}

// forget drops the words that were seen once.
func (c *census) forget() {
	c.once = map[uint64]struct{}{}
	c.forgot = true
	c.room.left += c.onceBytes
	c.onceBytes = 0
}

// prune drops the rarer half of the words that repeat.
func (c *census) prune() {
	c.repeats.prune()
	c.room.left += c.repeatBytes
	c.repeatBytes = 0
	for word := range c.repeats.counts {
		c.repeatBytes += int64(bytesPerWord + len(word))
	}
	c.room.left -= c.repeatBytes
}

// free shrinks the largest censuses until all fit.
func (r *room) free() {
	for r.left < 0 {
		c := slices.MaxFunc(r.censuses, func(a, b *census) int {
			return cmp.Compare(a.onceBytes+a.repeatBytes, b.onceBytes+b.repeatBytes)
		})
		if c.onceBytes >= c.repeatBytes {
			c.forget()
		} else {
			c.prune()
		}
	}
}

// exact reports whether every word that repeats is counted.
func (c *census) exact() bool { return !c.forgot && !c.repeats.lossy }
