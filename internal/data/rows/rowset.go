package rows

import (
	"math/bits"
	"sort"
)

// A rowSet is a set of row numbers that takes little more than a bit for each row of
// the table. It is filled, finished, and then only read.
type rowSet struct {
	words  []uint64
	before []int // how many members come before each run of words
}

const wordsInRun = 8

func newRowSet(rows int) *rowSet { return &rowSet{words: make([]uint64, rows/64+1)} }

func (s *rowSet) add(row int) { s.words[row/64] |= 1 << (row % 64) }

// finish returns the number of members.
func (s *rowSet) finish() (n int) {
	for i, word := range s.words {
		if i%wordsInRun == 0 {
			s.before = append(s.before, n)
		}
		n += bits.OnesCount64(word)
	}
	return n
}

// nth returns the member that has n members before it.
func (s *rowSet) nth(n int) int {
	run := sort.SearchInts(s.before, n+1) - 1
	n -= s.before[run]
	i := run * wordsInRun
	for ; n >= bits.OnesCount64(s.words[i]); i++ {
		n -= bits.OnesCount64(s.words[i])
	}
	word := s.words[i]
	for range n {
		word &= word - 1
	}
	return 64*i + bits.TrailingZeros64(word)
}

// below returns the number of members before a row.
func (s *rowSet) below(row int) int {
	last := row / 64
	n := s.before[last/wordsInRun]
	for _, word := range s.words[last-last%wordsInRun : last] {
		n += bits.OnesCount64(word)
	}
	return n + bits.OnesCount64(s.words[last]&(1<<(row%64)-1))
}
