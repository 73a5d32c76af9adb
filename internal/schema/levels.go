package schema

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/arcgp/arcgp/internal/table"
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
	h := fnv.New64a()
	h.Write(word)
	end := longest - 20
	for !utf8.RuneStart(word[end]) && end > 0 {
		end--
	}
	return fmt.Appendf(nil, "%s...%016x", word[:end], h.Sum64())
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
		same := isNumber && !strings.Contains(key, ".") || !isNumber && (utf8.RuneCountInString(key) >= 3 || key == "no")
		if !seen || !same {
			first[key] = len(words)
			words = append(words, w)
			continue
		}
		if words[i].n += w.n; !isNumber {
			merged = append(merged, w.word)
		}
	}
	slices.SortFunc(words, byCount)
	return words, merged
}

// levelsOf returns words as levels: numbers by value, then the rest by name.
func levelsOf(words []counted, rows int) []Level {
	type keyed struct {
		Level
		text  int
		value float64
	}
	sorted := make([]keyed, len(words))
	for i, w := range words {
		sorted[i] = keyed{Level: Level{w.word, float64(w.n) / float64(rows)}, text: 1}
		if key, isNumber := table.Canonical(w.word); isNumber {
			sorted[i].value, _ = strconv.ParseFloat(key, 64) // Canonical promises that it can
			sorted[i].text = 0
		}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		return cmp.Or(a.text-b.text, cmp.Compare(a.value, b.value), strings.Compare(a.Name, b.Name))
	})
	levels := make([]Level, len(sorted))
	for i := range sorted {
		levels[i] = sorted[i].Level
	}
	return levels
}

const noLevel = -1

// truth maps the ways to write a Boolean to 0 and 1.
var truth = map[string]string{
	"0": "0", "false": "0", "f": "0", "no": "0", "n": "0", "falsch": "0", "faux": "0", "falso": "0",
	"1": "1", "true": "1", "t": "1", "yes": "1", "y": "1", "wahr": "1", "vrai": "1", "verdadero": "1",
}

// index builds the maps that level uses.
func (c *Column) index() {
	if c.Kind != Category {
		return
	}
	c.exact, c.loose = map[string]int{}, map[string]int{}
	var booleans []int
	for i, l := range c.Levels {
		c.exact[l.Name] = i
		key, _ := table.Canonical(l.Name)
		if _, taken := c.loose[key]; taken {
			i = noLevel
		} else if truth[key] != "" {
			booleans = append(booleans, i)
		}
		c.loose[key] = i
	}
	if _, hasMissing := c.exact[""]; len(booleans) != 2 || len(c.Levels) > 3 || len(c.Levels) == 3 && !hasMissing {
		return
	}
	meaning := func(i int) string { key, _ := table.Canonical(c.Levels[i].Name); return truth[key] }
	if meaning(booleans[0]) == meaning(booleans[1]) {
		return
	}
	for _, i := range booleans {
		for word, value := range truth {
			if value == meaning(i) {
				c.loose[word] = i
			}
		}
	}
}

// level returns the index of the level that word spells, or noLevel.
func (c *Column) level(word []byte) int {
	word = shorten(word)
	if i, ok := c.exact[string(word)]; ok {
		return i
	}
	key, _ := table.Canonical(string(word))
	for _, key := range []string{key, strings.TrimSuffix(key, ".")} {
		if i, ok := c.loose[key]; ok {
			return i
		}
	}
	return noLevel
}
