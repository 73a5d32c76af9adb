package schema

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/arcgp/arcgp/internal/data/table"
)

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

// A category's code is the index of a level, or one of these.
const (
	noLevel      = -1 // all its inputs are zero
	averageLevel = -2 // each is its level's share
)

// large reports whether a category has too many levels for their average to stand
// in for a value.
func (c *Column) large() bool { return len(c.Levels) > narrowLevels }

// code returns the code for what level found, in a cell that may be missing.
func (c *Column) code(level int, present bool) int {
	if level != noLevel || c.large() || present && c.Others {
		return level
	}
	return averageLevel
}

// inputsOf yields the non-zeros that a code encodes to, by their place in the row.
func (c *Column) inputsOf(code int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		encoded := c.encodedLevels()
		skipped := len(c.Levels) - len(encoded)
		switch {
		case code >= skipped:
			yield(c.first+code-skipped, 1)
		case code == averageLevel:
			for k, level := range encoded {
				if !yield(c.first+k, level.Share) {
					return
				}
			}
		}
	}
}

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
	c.exact = make(map[string]int, len(c.Levels))
	c.loose = make(map[string]int, len(c.Levels))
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
	c.addBooleanSpellings(booleans)
}

// addBooleanSpellings lets every spelling of true and false find its level, if the given
// levels are those two and the category has no other values.
func (c *Column) addBooleanSpellings(booleans []int) {
	_, hasMissing := c.exact[""]
	twoValues := len(c.Levels) == 2 || len(c.Levels) == 3 && hasMissing
	if len(booleans) != 2 || !twoValues {
		return
	}
	meaning := func(i int) string {
		key, _ := table.Canonical(c.Levels[i].Name)
		return truth[key]
	}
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
