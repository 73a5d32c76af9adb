package table

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// A partitioned data set, as Hive, Spark and Arrow write it, keeps some columns only
// in the names of its folders: site=a/year=2024/part-0.parquet.

// hiveNull is how such a name spells a missing value.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// partition returns the keys in the folders of the input's path, and their values.
func (in *input) partition() (keys []string, values map[string]string) {
	unescape := func(s string) string {
		if plain, err := url.PathUnescape(s); err == nil {
			s = plain
		}
		return strings.ToValidUTF8(s, "\ufffd")
	}
	values = map[string]string{}
	for folder := range strings.SplitSeq(filepath.Dir(in.path), string(filepath.Separator)) {
		key, value, ok := strings.Cut(folder, "=")
		if !ok || key == "" {
			continue
		}
		key = unescape(key)
		if _, again := values[key]; !again {
			keys = append(keys, key)
		}
		values[key] = unescape(value)
	}
	return keys, values
}

// isPartitionedBy reports whether all the files have the key, with more than one value.
func (s *Source) isPartitionedBy(key string) bool {
	seen := map[string]bool{}
	for _, in := range s.files {
		_, values := in.partition()
		value, ok := values[key]
		if !ok {
			return false
		}
		seen[value] = true
	}
	return len(seen) > 1
}

// addFolders puts the columns that the folders of in hold before those of r. Since any
// folder may be named like run=3, a key counts only if it is expected or tells files apart.
func (s *Source) addFolders(r *Reader, in *input) error {
	if !r.Named || r.Sparse {
		return nil
	}
	o := r.options
	keys, values := in.partition()
	var names []string
	var cells []Cell
	for _, key := range keys {
		among := func(names []string) bool { return Match([]string{key}, names)[0] >= 0 }
		wanted := among(o.Columns) || among(o.Mentioned) || o.Columns == nil && s.isPartitionedBy(key)
		if !wanted || among(r.Names) {
			continue
		}
		cell := Cell{Text: []byte(values[key])}
		if values[key] == hiveNull {
			cell = Cell{Kind: Missing}
		}
		names = append(names, key)
		cells = append(cells, cell)
	}
	if names == nil {
		return nil
	}
	r.folders = &Reader{File: r.File, options: o}
	r.folders.start(&oneRow{cells}, names, true)
	r.folders.parser.usePoints()
	r.Names = slices.Concat(r.folders.Names, r.Names)
	for k := range r.Nominal {
		r.Nominal[k] += len(names)
	}
	return r.folders.Next()
}

// leading returns the number of columns that come from folders.
func (r *Reader) leading() int {
	if r.folders == nil {
		return 0
	}
	return len(r.folders.Names)
}
