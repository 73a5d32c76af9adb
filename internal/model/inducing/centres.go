package inducing

import (
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// lloydSteps are enough for a start: the optimiser moves the points afterwards.
const lloydSteps = 8

// Centres returns count points that cover the rows of x, by k-means from a
// random choice of distinct rows. If x has no more distinct rows than that, it
// returns those.
func Centres(ctx context.Context, x Matrix, count int, seed uint64, threads int) (Matrix, error) {
	distinct := distinctRows(x)
	var z Matrix
	if len(distinct) <= count {
		linalg.Gather(&z, x, distinct)
		return z, nil
	}
	rng.New(seed).Shuffle(len(distinct), func(i, j int) { distinct[i], distinct[j] = distinct[j], distinct[i] })
	linalg.Gather(&z, x, distinct[:count])
	for range lloydSteps {
		if err := ctx.Err(); err != nil {
			return Matrix{}, err
		}
		recentre(z, x, &blas.Options{Threads: threads})
	}
	return z, nil
}

// distinctRows returns the index of each row's first occurrence.
func distinctRows(x Matrix) []int32 {
	rows := make([]int32, x.Rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	compare := func(i, j int32) int { return slices.Compare(x.Row(int(i)), x.Row(int(j))) }
	slices.SortStableFunc(rows, compare)
	rows = slices.CompactFunc(rows, func(i, j int32) bool { return compare(i, j) == 0 })
	slices.Sort(rows)
	return rows
}

// recentre moves each row of z to the mean of the rows of x that are nearest to it.
func recentre(z, x Matrix, o *blas.Options) {
	halfNorms := make([]float64, z.Rows)
	for c := range halfNorms {
		halfNorms[c] = vector.Dot(z.Row(c), z.Row(c)) / 2
	}
	totals := blas.NewMatrix[float64](z.Rows, z.Cols, nil)
	members := make([]float64, z.Rows)
	var products Matrix
	for first := 0; first < x.Rows; first += ChunkRows {
		chunk := linalg.Rows(x, first, min(ChunkRows, x.Rows-first))
		linalg.Resize(&products, chunk.Rows, z.Rows)
		blas.Gemm(blas.NoTrans, blas.Trans, 1, chunk, z, 0, products, o)
		for i := range chunk.Rows {
			nearest, least := 0, math.Inf(1)
			for c, product := range products.Row(i) {
				d := halfNorms[c] - product
				if d < least {
					nearest, least = c, d
				}
			}
			vector.Axpy(totals.Row(nearest), chunk.Row(i), 1)
			members[nearest]++
		}
	}
	for c, n := range members {
		if n > 0 {
			vector.Scale(z.Row(c), totals.Row(c), 1/n)
		}
	}
}
