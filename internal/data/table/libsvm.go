package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// libsvmRows reads lines such as "+1 3:0.5 12:-1", in which a label is followed
// by the features that are not zero. The label becomes the last column.
type libsvmRows struct {
	*scanner
	reader     *Reader
	features   span
	labelled   bool
	byPosition bool // the features stand for the columns of another format
	row        []Cell
	set        []int // the columns of row that are not zero
	unknown    int   // the first line with a feature outside the span
}

// span is a range of feature numbers. It starts at 1 unless 0 is in use.
type span struct{ first, last int }

const featurePrefix = "feature "

func (s *Source) openLIBSVM(ctx context.Context, in *input, r *Reader, lines *scanner, sample []byte) error {
	lines.setDelimiter(delimiter{gap: 1})
	rows := &libsvmRows{scanner: lines, reader: r, set: []int{}}
	seen := sampleFeatures(sample)
	rows.labelled = seen.labelled

	// A line does not tell how many features there are. An earlier file of the
	// same kind does, and failing that only a pass over all the files.
	named := true
	columns := r.options.Columns
	switch {
	case len(columns) == 0:
		if err := s.measureFeatures(ctx, r.options); err != nil {
			return err
		}
		rows.features = *s.features
	case strings.HasPrefix(columns[0], featurePrefix):
		first := 1
		if columns[0] == featurePrefix+"0" {
			first = 0
		}
		rows.features = span{first, first - 1}
		for _, name := range columns { // any number of labels may follow
			rows.features.last += count(strings.HasPrefix(name, featurePrefix))
		}
		// A rare feature 0 is one more that training never saw. A common one, without
		// the last, shows that all have moved.
		if first == 1 && 2*seen.withZero > seen.lines && seen.last < rows.features.last {
			return errors.New("features are numbered from 0 here, but from 1 in the training data")
		}
	default:
		var err error
		rows.features, err = s.numbering(ctx, in, r, seen.span, len(columns)-1)
		if err != nil {
			return err
		}
		rows.byPosition = true
		named = false
	}
	var names []string
	for k := rows.features.first; k <= rows.features.last; k++ {
		names = append(names, featurePrefix+strconv.Itoa(k))
		rows.row = append(rows.row, Cell{Kind: Number})
	}
	if rows.labelled {
		names = append(names, "label")
		rows.row = append(rows.row, Cell{})
	}
	r.Sparse = true
	r.start(rows, names, named)
	r.parser.usePoints()
	return nil
}

// measureFeatures finds the span of the features in all the files.
func (s *Source) measureFeatures(ctx context.Context, o *Options) error {
	if s.features != nil {
		return nil
	}
	if !s.Repeatable {
		return errors.New("the number of features in LIBSVM text cannot be told in one pass")
	}
	features := span{1, 1}
	for _, in := range s.files {
		r := &Reader{File: in.name, options: o}
		err := s.widen(ctx, in, r, &features)
		if err != nil {
			err = r.locate(err)
		}
		err = errors.Join(err, r.Close())
		if err != nil {
			return err
		}
	}
	s.features = &features
	return nil
}

func (s *Source) widen(ctx context.Context, in *input, r *Reader, features *span) error {
	c, err := s.content(ctx, in, r)
	if err != nil {
		return err
	}
	lines, _, err := r.startText(c)
	if err != nil {
		return err
	}
	lines.setDelimiter(delimiter{gap: 1})
	rows := libsvmRows{scanner: lines}
	for err == nil && ctx.Err() == nil {
		_, err = rows.nextPairs(func(k int, _ []byte) error {
			features.first = min(features.first, k)
			features.last = max(features.last, k)
			return nil
		})
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return errors.Join(err, ctx.Err())
}

// splitLine sets the cells from the line that starts b, without its comment.
func (l *libsvmRows) splitLine(b []byte) (size, lines int, err error) {
	end := lineLength(b)
	_, _, err = l.split(withoutComment(b[:end]))
	return endOfLine(b, end), 1, err
}

// withoutComment cuts a line at the first # that is not within its label.
func withoutComment(line []byte) []byte {
	line = bytes.TrimLeft(line, " \t")
	label := max(bytes.IndexAny(line, " \t:"), 0)
	if len(line) > 0 && line[0] == '#' {
		label = 0
	}
	if i := bytes.IndexByte(line[label:], '#'); i >= 0 {
		return line[:label+i]
	}
	return line
}

// numbering returns the span that stands for n inputs of another format. It starts at
// 0 if the file, of which a sample showed the features seen, has a feature 0.
func (s *Source) numbering(ctx context.Context, in *input, r *Reader, seen span, n int) (span, error) {
	if seen.first == 1 && seen.last < n && (in.opened != nil || in.copied != nil) {
		again := &Reader{File: in.name, options: r.options}
		if err := errors.Join(s.widen(ctx, in, again, &seen), again.Close()); err != nil {
			return seen, again.locate(err)
		}
	}
	switch {
	case seen.first == 0:
		r.notice("features are numbered from 0, so feature 0 is the first input")
		return span{0, n - 1}, nil
	case seen.last < n:
		r.notice("neither feature 0 nor feature %d occurs, and features were taken to be numbered from 1 (if they start at 0, add 0:0 to the first line)", n)
	}
	return span{1, n}, nil
}

// nextPairs calls pair for each feature of the next line, and returns its label
// or nil.
func (l *libsvmRows) nextPairs(pair func(k int, value []byte) error) (label []byte, err error) {
	for {
		if err := l.advance(l.splitLine); err != nil {
			return nil, err
		}
		if len(l.cells[0].Text) > 0 {
			break
		}
	}
	for i, c := range l.cells {
		index, value, isPair := bytes.Cut(c.Text, []byte(":"))
		k, isNumber := plainNumber(index, 0)
		switch {
		case i == 0 && !isPair:
			label = c.Text
		case string(index) == "qid":
		case !isNumber || k < 0 || k != float64(int64(k)) || len(value) == 0:
			return nil, fmt.Errorf("field %d, %s, is not of the form index:value", i+1, Quote(string(c.Text)))
		case k >= MaxColumns-1:
			return nil, fmt.Errorf("feature %s: %w", Quote(string(index)), errTooWide)
		default:
			if err := pair(int(k), value); err != nil {
				return nil, err
			}
		}
	}
	return label, nil
}

func (l *libsvmRows) Next() ([]Cell, error) {
	r := l.reader
	for _, j := range l.set {
		l.row[j] = Cell{Kind: Number}
	}
	zeroMissing := r.parser.missing.hasNumber(0, '.')
	if zeroMissing {
		for j := range l.row {
			l.row[j] = Cell{Kind: Number}
		}
	}
	l.set = l.set[:0]
	label, err := l.nextPairs(l.store)
	switch {
	case errors.Is(err, io.EOF) && l.unknown > 0:
		r.notice("ignored features outside %d to %d, the first on line %d", l.features.first, l.features.last, l.unknown)
	case err != nil:
	case l.labelled:
		l.row[len(l.row)-1] = Cell{Text: label}
		l.set = append(l.set, len(l.row)-1)
	case label != nil:
		return nil, fmt.Errorf("the label %s, in a file whose first line has none", Quote(string(label)))
	}
	if !zeroMissing && r.labels == nil {
		slices.Sort(l.set)
		r.Stored = l.set
	}
	return l.row, err
}

func (l *libsvmRows) store(k int, value []byte) error {
	if k < l.features.first || k > l.features.last {
		if k == 0 && l.byPosition {
			return errors.New("features are numbered from 0 here, but the lines above were read from 1; add 0:0 to the first line")
		}
		if l.unknown == 0 {
			l.unknown = l.line
		}
		return nil
	}
	j := k - l.features.first
	if l.row[j].Text != nil {
		return &fieldError{j, "the feature is given twice"}
	}
	l.row[j] = Cell{Text: value}
	l.set = append(l.set, j)
	return nil
}
