package main

import "github.com/arcgp/arcgp/generate/arm64"

// pack reads src row by row, which is the order that the prefetcher follows.
func (n *neon) pack() {
	n.routine("Pack", packSignature, func() {
		src, dst, lds := n.pointer("src"), n.pointer("dst"), n.stride("lds")
		psb := n.integer("k")
		n.Emit("LSL $%d, %s", log2(neonTileBytes), psb)
		n.Repeat("row", n.integer("k"), 1, func() {
			from, to, left := n.Clone(src), n.Clone(dst), n.integer("n")
			for _, bytes := range []int{neonTileBytes, arm64.VectorBytes, n.size()} {
				n.Whole("columns", left, bytes/n.size(), func() {
					n.StoreRow(n.LoadRow(bytes, from, 0), bytes, to)
					n.AddConstant(from, bytes)
					n.nextStrip(to, psb, bytes)
				})
			}
			n.Add(src, lds)
			n.AddConstant(dst, neonTileBytes)
		})
	})
}

// nextStrip moves a pointer into Gemm's b past so many bytes of a row: on to the
// next strip, or along the last one.
func (n *neon) nextStrip(b, psb arm64.R, bytes int) {
	if bytes == neonTileBytes {
		n.Add(b, psb)
	} else {
		n.AddConstant(b, bytes)
	}
}

func (n *neon) transpose() {
	n.routine("Transpose", transposeSignature, func() {
		src, lds := n.pointer("src"), n.stride("lds")
		n.transposeRows(func() arm64.R {
			row := n.Clone(src)
			n.Add(src, lds)
			return row
		})
	})
}

func (n *neon) gather() {
	n.routine("Gather", gatherSignature, func() {
		index, ahead := n.pointer("rows"), n.integer("m")
		src, lds := n.pointer("src"), n.stride("lds")
		find := func(i arm64.R) arm64.R {
			row := arm64.NewR()
			n.Emit("MOVW (%s)(%s<<2), %s", index, i, row)
			n.Emit("MADD %s, %s, %s, %s", lds, src, row, row)
			return row
		}
		now := n.Constant(0)
		n.transposeRows(func() arm64.R {
			later := find(ahead)
			n.Emit("PRFM (%s), PLDL1KEEP", later)
			n.Add(later, lds)
			n.Emit("SUB $1, %s", later)
			n.Emit("PRFM (%s), PLDL1KEEP", later)
			row := find(now)
			n.AddConstant(index, 4)
			return row
		})
	})
}

// transposeRows writes the m rows that next points to as the columns of dst.
// It moves blocks of four rows and one vector, then single columns.
func (n *neon) transposeRows(next func() arm64.R) {
	dst, ldd := n.pointer("dst"), n.stride("ldd")
	n.Repeat("rows", n.integer("m"), rowGroup, func() {
		rows := make([]arm64.R, rowGroup)
		for i := range rows {
			rows[i] = next()
		}
		offset, out, left := n.Constant(0), n.Clone(dst), n.integer("n")
		for _, bytes := range []int{arm64.VectorBytes, n.size()} {
			n.Whole("columns", left, bytes/n.size(), func() {
				block := n.loadColumn(bytes, rows, offset)
				for _, column := range n.columns(block, bytes/n.size()) {
					n.StoreRow(column, rowGroup*n.size(), out)
					n.Add(out, ldd)
				}
				n.AddConstant(offset, bytes)
			})
		}
		n.AddConstant(dst, rowGroup*n.size())
	})
}

// columns returns the first count columns of a block of four vectors.
func (n *neon) columns(block []arm64.V, count int) (columns [][]arm64.V) {
	zips := []arm64.Op{arm64.ZIP1, arm64.ZIP2}
	if n.precision == double {
		for _, zip := range zips[:count] {
			columns = append(columns, []arm64.V{n.result(zip, block[0], block[1]), n.result(zip, block[2], block[3])})
		}
		return columns
	}
	var even, odd arm64.V // half of rows 0 and 2 interleaved, and of rows 1 and 3
	for j := range count {
		if j%2 == 0 {
			even, odd = n.result(zips[j/2], block[0], block[2]), n.result(zips[j/2], block[1], block[3])
		}
		columns = append(columns, []arm64.V{n.result(zips[j%2], even, odd)})
	}
	return columns
}
