package rows

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
)

// Share returns the table made of s, which holds this rank's rows, and of the
// other ranks' tables. sum replaces a vector by its sum over the ranks. Share is
// collective.
func (s *Source) Share(rank, ranks int, sum func([]float64) error) (*Source, error) {
	if rank < 0 || rank >= ranks || sum == nil {
		return nil, fmt.Errorf("rank %d of %d: sharing needs a rank in range and a function that sums", rank, ranks)
	}
	shared := &Source{rank: rank, counts: make([]int, ranks), sum: sum, cache: new(derived)}
	err := s.Err()
	if err == nil && s.Ranks() > 1 {
		err = errors.New("the data is shared among ranks already")
	}
	if err := shared.Agree(err); err != nil {
		return nil, err
	}
	shapes, err := shared.gatherShapes(s.rankShape())
	if err != nil {
		return nil, err
	}

	// Models must take the same decisions on every rank. So if one rank streams then all
	// do, within the smallest cap, and if one rank's rows are dense then all are.
	budget := s.budget
	var streamCaps []int64
	leastCap := int64(math.MaxInt64)
	rowValues := 0
	for r, shape := range shapes {
		if err := shape.checkAgainst(shapes[0], r); err != nil {
			return nil, err
		}
		shared.counts[r] = shape.rows
		leastCap = min(leastCap, shape.leastCap)
		rowValues = max(rowValues, shape.rowValues)
		if !shape.sparse {
			s = s.Densified()
		}
		if shape.streamCap > 0 {
			streamCaps = append(streamCaps, shape.streamCap)
		}
	}
	if streamCaps != nil {
		budget = Budget{limit: slices.Min(streamCaps), streamed: true}
	}
	out := newSource(s.reader, s.LocalRows(), s.inputs, s.targets, budget)
	out.sparse = s.sparse
	out.rowValues = rowValues
	out.leastCap = leastCap
	out.descriptions = s.descriptions
	out.logTargets = s.logTargets
	out.has = s.has
	out.rank = rank
	out.counts = shared.counts
	out.sum = sum
	out.place = arrange(shared.counts)
	return out, nil
}

// A rankShape is what a rank tells the others of its rows.
type rankShape struct {
	rows, inputs, targets int
	rowValues             int
	sparse                bool
	streamCap             int64 // 0 unless the rows are streamed
	leastCap              int64
	annotations           uint32 // a checksum of which it has, and of its logarithms
}

func (s *Source) rankShape() rankShape {
	shape := rankShape{
		rows: s.LocalRows(), inputs: s.inputs, targets: s.targets,
		rowValues: s.rowValues, sparse: s.sparse, leastCap: s.leastCap,
		annotations: crc32.ChecksumIEEE(fmt.Append(nil, s.has, s.Logs())),
	}
	if s.Streamed() {
		shape.streamCap = s.budget.Cap()
	}
	return shape
}

// checkAgainst reports if the given rank, whose shape this is, has other columns than rank 0.
func (own rankShape) checkAgainst(first rankShape, rank int) error {
	if own.inputs != first.inputs || own.targets != first.targets {
		return fmt.Errorf("rank %d has %d inputs and %d targets, but rank 0 has %d and %d", rank, own.inputs, own.targets, first.inputs, first.targets)
	}
	if own.annotations != first.annotations {
		return fmt.Errorf("rank %d has other annotations than rank 0", rank)
	}
	return nil
}

// gatherShapes returns the shape of every rank. It is collective.
func (s *Source) gatherShapes(own rankShape) ([]rankShape, error) {
	const mostBytes = 1 << 62 // a greater cap might not come back from a float64
	sparse := 0.0
	if own.sparse {
		sparse = 1
	}
	messages, err := s.Gather([]float64{
		float64(own.rows), float64(own.inputs), float64(own.targets),
		float64(own.rowValues), sparse,
		float64(min(own.streamCap, mostBytes)), float64(min(own.leastCap, mostBytes)),
		float64(own.annotations),
	})
	if err != nil {
		return nil, err
	}
	shapes := make([]rankShape, len(messages))
	for r, m := range messages {
		shapes[r] = rankShape{
			rows: int(m[0]), inputs: int(m[1]), targets: int(m[2]),
			rowValues: int(m[3]), sparse: m[4] == 1,
			streamCap: int64(m[5]), leastCap: int64(m[6]),
			annotations: uint32(m[7]),
		}
	}
	return shapes, nil
}

// arrange puts the ranks' rows in one order. If they may have been dealt out in
// turn it undoes that, so that samples and folds are those of a lone process.
// Otherwise one rank's rows follow another's.
func arrange(counts []int) func(row int) (rank, local int) {
	ranks := len(counts)
	descending := slices.IsSortedFunc(counts, func(a, b int) int { return b - a })
	if descending && counts[0]-counts[ranks-1] <= 1 {
		return func(row int) (rank, local int) { return row % ranks, row / ranks }
	}
	return func(row int) (rank, local int) {
		for ; row >= counts[rank]; rank++ {
			row -= counts[rank]
		}
		return rank, row
	}
}

// Rank returns the number of this process among those that share the rows, from 0.
func (s *Source) Rank() int { return s.rank }

// Ranks returns the number of processes that share the rows.
func (s *Source) Ranks() int { return len(s.counts) }

// RankRows returns the number of rows that each rank holds.
func (s *Source) RankRows() []int { return slices.Clone(s.counts) }
