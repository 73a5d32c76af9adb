package schema

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/arcgp/arcgp/internal/data/table"
)

// tally counts the words of a column in bounded memory. While there are few,
// the counts are exact. After that it is the summary of Misra and Gries: a
// count is low by at most about 2/limit of the rows, in any order of rows.
type tally struct {
	counts map[string]*int
	limit  int
	lossy  bool
}

func (t *tally) add(word []byte) {
	word = shorten(word)
	if n := t.counts[string(word)]; n != nil {
		*n++
		return
	}
	if t.counts == nil {
		t.counts = map[string]*int{}
	}
	if len(t.counts) == t.limit {
		t.prune()
	}
	t.counts[string(word)] = new(1)
}

// prune frees at least half of the room, by taking the median off every count.
func (t *tally) prune() {
	counts := make([]int, 0, len(t.counts))
	for _, n := range t.counts {
		counts = append(counts, *n)
	}
	slices.Sort(counts)
	maps.DeleteFunc(t.counts, func(_ string, n *int) bool {
		*n -= counts[len(counts)/2]
		return *n <= 0
	})
	t.lossy = true
}

// shorten replaces the end of a very long word by a hash of all of it.
func shorten(word []byte) []byte {
	const longest = 256
	if len(word) <= longest {
		return word
	}
	end := longest - 20
	for !utf8.RuneStart(word[end]) && end > 0 {
		end--
	}
	return fmt.Appendf(nil, "%s...%016x", word[:end], hashOf(word))
}

// counted is a word with its number of rows.
type counted struct {
	word string
	n    int
}

// commonest returns the words from the most to the least frequent, with the
// spellings of one word counted together under the commonest of them. merged
// lists the spellings that were given up, apart from those of numbers.
func (t *tally) commonest() (words []counted, merged []string) {
	byCount := func(a, b counted) int { return cmp.Or(b.n-a.n, strings.Compare(a.word, b.word)) }
	var all []counted
	for word, n := range t.counts {
		all = append(all, counted{word, *n})
	}
	slices.SortFunc(all, byCount)
	first := map[string]int{}
	for _, w := range all {
		key, isNumber := table.Canonical(w.word)
		i, seen := first[key]
		// Case tells short codes apart (AA, Aa), and a zero versions (1.1, 1.10).
		same := utf8.RuneCountInString(key) >= 3 || key == "no"
		if isNumber {
			same = !strings.Contains(key, ".")
		}
		if !seen || !same {
			first[key] = len(words)
			words = append(words, w)
			continue
		}
		words[i].n += w.n
		if !isNumber {
			merged = append(merged, w.word)
		}
	}
	slices.SortFunc(words, byCount)
	return words, merged
}

func hashOf(word []byte) uint64 {
	h := fnv.New64a()
	h.Write(word)
	return h.Sum64()
}
