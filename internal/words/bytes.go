package words

import "github.com/dustin/go-humanize"

// Bytes spells an amount of memory, as in "1.5 GiB". It takes a float because an
// estimate may exceed any integer, and stops at 8 EiB.
func Bytes(n float64) string { return humanize.IBytes(uint64(min(n, 1<<63))) }
