package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// skeleton keeps the letters and digits of s, so that "Weight (kg)" and
// "weight_kg" come out the same.
func skeleton(s string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsNumber(c) || unicode.IsMark(c) {
			return c
		}
		return -1
	}, fold(s))
}

// Match returns the index in have of each name in want, or -1. Exact matches
// come first, then those that ignore case and spacing, then those that ignore
// punctuation too. No name is used twice, and none is picked from among equals.
func Match(want, have []string) []int {
	const several = -2
	found := slices.Repeat([]int{-1}, len(want))
	taken := make([]bool, len(have))
	left := min(len(want), len(have))
	for _, key := range []func(string) string{strings.TrimSpace, fold, skeleton} {
		if left == 0 {
			break
		}
		free := map[string]int{}
		wanted := map[string]int{}
		for j, name := range have {
			if taken[j] {
				continue
			}
			k := key(name)
			if _, ok := free[k]; ok {
				j = several
			}
			free[k] = j
		}
		for i, name := range want {
			if found[i] < 0 {
				wanted[key(name)]++
			}
		}
		for i, name := range want {
			if found[i] >= 0 {
				continue
			}
			k := key(name)
			if j, ok := free[k]; ok && j != several && k != "" && wanted[k] == 1 {
				found[i] = j
				taken[j] = true
				left--
			}
		}
	}
	return found
}

// Suggest returns advice for one who asked for name and found only have.
func Suggest(name string, have []string) string {
	const longest = 100
	name = fold(name)
	mostEdits := min(3, len(name)/3+1)
	best := ""
	least := mostEdits + 1
	for _, h := range have {
		if len(h) > longest || len(name) > longest {
			continue
		}
		d := levenshtein.ComputeDistance(name, fold(h))
		if d < least && d < len(name) {
			best, least = h, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + Quote(best) + "?"
}

// Find returns the columns that a user means by specs. Each is a name, a
// position counted from 1, or a list of those with commas between.
func Find(specs, names []string) ([]int, error) {
	var found []int
	for _, spec := range specs {
		parts := []string{spec}
		if Match(parts, names)[0] < 0 || strings.Trim(spec, "0123456789, ") == "" {
			parts = strings.Split(spec, ",")
		}
		for _, part := range parts {
			j := Match([]string{part}, names)[0]
			n, err := strconv.Atoi(strings.TrimSpace(part))
			if j < 0 && err == nil && n >= 1 && n <= len(names) {
				j = n - 1
			}
			if j < 0 {
				return nil, MissingErrorf("", part, "no column is named %s among %s%s", Quote(part), List(names), Suggest(part, names))
			}
			found = append(found, j)
		}
	}
	return found, nil
}

// nameSet holds the skeletons of the names that the caller expects.
type nameSet map[string]bool

func newNameSet(lists ...[]string) nameSet {
	set := nameSet{}
	for _, name := range slices.Concat(lists...) {
		set[skeleton(name)] = true
	}
	delete(set, "")
	return set
}

// among counts the words in cells that are expected names.
func (s nameSet) among(cells []Cell) (n int) {
	if len(s) == 0 {
		return 0
	}
	for _, c := range cells {
		n += count(c.Kind == Text && s[skeleton(string(c.Text))])
	}
	return n
}
