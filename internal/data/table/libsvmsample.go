package table

import (
	"bytes"
	"regexp"
	"strings"
)

var (
	libsvmLine = regexp.MustCompile(`^[^\s:;]*([ \t]+qid:\d+)?(([ \t]+|^)\d+:[^\s:,;]+)*\s*$`)
	paddedPair = regexp.MustCompile(`(^|[\s:])0\d`)
)

// isLIBSVM reports whether most of the first lines of the sample are LIBSVM text.
func isLIBSVM(sample []byte, o *Options) bool {
	const (
		enough  = 20  // lines
		longest = 200 // bytes of each
	)
	if bytes.IndexByte(sample, ':') < 0 {
		return false
	}
	var lines, bare, misfits, pairs, clocks int
	for line := range bytes.FieldsFuncSeq(sample, func(c rune) bool { return c == '\n' || c == '\r' }) {
		line = withoutComment(line)
		if len(line) > longest {
			line = line[:bytes.LastIndexAny(line[:longest], " \t")+1]
		}
		fields := bytes.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if _, ok := plainNumber(bytes.TrimPrefix(fields[0], []byte("+")), '.'); ok && len(fields) == 1 {
			bare++ // a label without features, or a row of one column
			continue
		}
		if !libsvmLine.Match(line) || isLetter(line[0]) && len(fields) == 1 {
			misfits++
			if lines+bare == 0 {
				return false // a header
			}
		}
		for _, f := range fields {
			_, isClock := readDate(f)
			pairs += count(bytes.IndexByte(f, ':') > 0)
			clocks += count(isClock)
		}
		lines++
		if lines == enough {
			break
		}
	}
	switch {
	case 4*misfits > lines || pairs == 0:
		return false
	case pairs > clocks || pairs > 2*lines:
		return true
	case len(o.Columns) > 0 && strings.HasPrefix(o.Columns[0], featurePrefix):
		return true
	}
	// 1:15 2:40 could be two times. But times have leading zeros now and then, whereas
	// features start at 0 or 1, and rise along each line.
	seen := sampleFeatures(sample)
	return !o.Clocks && seen.labelled && seen.lowest <= 1 && !seen.unordered && !paddedPair.Match(sample)
}

// sampledFeatures is what a sample of LIBSVM text shows.
type sampledFeatures struct {
	span
	lowest          int
	lines, withZero int
	labelled        bool
	unordered       bool
}

func sampleFeatures(sample []byte) sampledFeatures {
	seen := sampledFeatures{span: span{1, 0}, lowest: MaxColumns, labelled: true}
	rows := libsvmRows{scanner: newScanner(sample, nil, delimiter{gap: 1})}
	for {
		previous := -1
		label, err := rows.nextPairs(func(k int, _ []byte) error {
			seen.span = span{min(seen.first, k), max(seen.last, k)}
			seen.lowest = min(seen.lowest, k)
			seen.withZero += count(k == 0)
			seen.unordered = seen.unordered || k <= previous
			previous = k
			return nil
		})
		if err != nil { // a fault comes up again when the rows are read
			return seen
		}
		if seen.lines == 0 {
			seen.labelled = label != nil
		}
		seen.lines++
	}
}
