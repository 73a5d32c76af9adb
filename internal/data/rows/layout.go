package rows

import "github.com/arcgp/arcgp/internal/num/rng"

// maxStrata is the number of places in the table that a window draws on.
const maxStrata = 256

// A layout divides a table into strata of consecutive rows, and each stratum
// into one block for every window of an epoch. A window takes one block from
// every stratum, so even in a sorted table it is a fair sample of the whole.
type layout struct {
	rows, strata, windows int64
	key                   uint64
}

// newLayout returns a layout whose windows hold about windowRows rows or fewer,
// but never less than a batch, which must not exceed the table.
func newLayout(rows, windowRows, batch int, key uint64) layout {
	strata := min(maxStrata, max(windowRows, batch)/4+1, rows)
	wanted := (rows-1)/windowRows + 1
	most := rows / (batch + strata)
	windows := max(1, min(wanted, most))
	return layout{rows: int64(rows), strata: int64(strata), windows: int64(windows), key: key}
}

// capacity returns a bound on the rows of any window.
func (l layout) capacity() int { return int(l.rows/l.windows + l.strata) }

// block returns the rows that a window, counted over all epochs, takes from a stratum.
func (l layout) block(window, stratum int64) (from, to int) {
	turn := int64(rng.Key(l.key, uint64(window/l.windows), uint64(stratum)) % uint64(l.windows))
	start := l.rows * stratum / l.strata
	end := l.rows * (stratum + 1) / l.strata
	i := (window + turn) % l.windows
	return int(start + (end-start)*i/l.windows), int(start + (end-start)*(i+1)/l.windows)
}

// locate returns the window that holds the given position of the endless run of
// rows, and the number of its rows that come before.
func (l layout) locate(position int64) (window int64, skip int) {
	window = position / l.rows * l.windows
	skip = int(position % l.rows)
	for ; ; window++ {
		size := 0
		for stratum := range l.strata {
			from, to := l.block(window, stratum)
			size += to - from
		}
		if skip < size {
			return window, skip
		}
		skip -= size
	}
}
