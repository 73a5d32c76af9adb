package asm

// twinNR is the width of the strips in which gemm takes the columns of b.
const twinNR = 16

// gemm works on tiles of 2×4, the most that sixteen scalar registers hold.
// A last odd row is computed twice over and stored once.
func gemm[T float](m, n, k int, alpha T, a []T, rsa, csa int, b []T, ldb, psb int, beta T, c []T, ldc int, relu bool) {
	end := func(out *T, v T) {
		v = T(alpha * v) // the conversion rules out fusing, which could vary
		if beta != 0 {
			v += beta * *out
		}
		if relu {
			v = max(v, 0)
		}
		*out = v
	}
	plain := alpha == 1 && beta == 0 && !relu
	for i := 0; i < m; i += 2 {
		next := min(i+1, m-1)
		a0, a1 := a[i*rsa:], a[next*rsa:]
		c0, c1 := c[i*ldc:][:n], c[next*ldc:][:n]
		for j := 0; j < n; {
			strip := b[uint(j)/twinNR*uint(psb)+uint(j)%twinNR:]
			if j+4 > n {
				s0, s1 := gemmColumn(k, a0, a1, csa, strip, ldb)
				end(&c0[j], s0)
				if next != i {
					end(&c1[j], s1)
				}
				j++
				continue
			}
			s00, s01, s02, s03, s10, s11, s12, s13 := gemmTile(k, a0, a1, csa, strip, ldb)
			out, below := (*[4]T)(c0[j:]), (*[4]T)(c1[j:])
			j += 4
			if plain {
				out[0], out[1], out[2], out[3] = s00, s01, s02, s03
				below[0], below[1], below[2], below[3] = s10, s11, s12, s13
				continue
			}
			end(&out[0], s00)
			end(&out[1], s01)
			end(&out[2], s02)
			end(&out[3], s03)
			if next != i {
				end(&below[0], s10)
				end(&below[1], s11)
				end(&below[2], s12)
				end(&below[3], s13)
			}
		}
	}
}

// gemmTile indexes b element by element on purpose. Given one basic block, the
// compiler does all eight multiplications first and spills a sum: 4.3 GFLOP/s
// against 6.5 on amd64.
func gemmTile[T float](k int, a0, a1 []T, csa int, b []T, ldb int) (c00, c01, c02, c03, c10, c11, c12, c13 T) {
	a0 = a0[:len(a1)]
	for p, q := 0, 0; k > 0; k-- {
		x0, x1 := a0[p], a1[p]
		c00, c10 = c00+x0*b[q], c10+x1*b[q]
		c01, c11 = c01+x0*b[q+1], c11+x1*b[q+1]
		c02, c12 = c02+x0*b[q+2], c12+x1*b[q+2]
		c03, c13 = c03+x0*b[q+3], c13+x1*b[q+3]
		p += csa
		q += ldb
	}
	return c00, c01, c02, c03, c10, c11, c12, c13
}

func gemmColumn[T float](k int, a0, a1 []T, csa int, b []T, ldb int) (c0, c1 T) {
	for p := range k {
		y := b[p*ldb]
		c0 += a0[p*csa] * y
		c1 += a1[p*csa] * y
	}
	return c0, c1
}

func gemmCosSin[T float](m, n, k int, a []T, rsa, csa int, b []T, ldb int, scale T, cos, sin []T, ldc int) {
	gemm(m, n, k, 1, a, rsa, csa, b, ldb, twinNR, 0, cos, ldc, false)
	sinCosRows(sin, cos, cos, m, n, ldc, scale)
}

func gemmDots[T float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	var sums [4]T
	for i := 0; i < m; i += 4 {
		for j := range n {
			dots(4, 1, k, a[i*lda:], lda, b[j*ldb:], ldb, sums[:], 0)
			column := c[i*ldc+j:]
			for r, sum := range sums {
				sums[r] = T(alpha * sum)
				if beta != 0 {
					sums[r] += beta * column[r*ldc]
				}
			}
			for r, sum := range sums { // only now, since the rows may be one
				column[r*ldc] = sum
			}
		}
	}
}

// fourRows returns rows i to i+3 of a, each cut to k elements.
func fourRows[T float](a []T, i, lda, k int) (a0, a1, a2, a3 []T) {
	a = a[i*lda:]
	return a[:k], a[lda:][:k], a[2*lda:][:k], a[3*lda:][:k]
}

// pack is Pack for strips of nr columns.
func pack[T float](nr, k, n int, src []T, lds int, dst []T) {
	for p := range k {
		row := src[p*lds:][:n]
		for j := 0; j < n; j += nr {
			copy(dst[j*k+p*nr:][:nr], row[j:])
		}
	}
}

func transpose[T float](m, n int, src []T, lds int, dst []T, ldd int) {
	for i := 0; i < m; i += 4 {
		a0, a1, a2, a3 := fourRows(src, i, lds, n)
		for j := range n {
			out := (*[4]T)(dst[j*ldd+i:])
			out[0], out[1], out[2], out[3] = a0[j], a1[j], a2[j], a3[j]
		}
	}
}

func gather[T float](m, n int, rows []int32, src []T, lds int, dst []T, ldd int) {
	for i, row := range rows[:m] {
		for j, v := range src[int(row)*lds:][:n] {
			dst[j*ldd+i] = v
		}
	}
}

func dots[T float](m, n, k int, a []T, lda int, b []T, ldb int, c []T, ldc int) {
	for i := 0; i < m; i += 4 {
		a0, a1, a2, a3 := fourRows(a, i, lda, k)
		for j := range n {
			var c0, c1, c2, c3 T
			for p, y := range b[j*ldb:][:k] {
				c0 += a0[p] * y
				c1 += a1[p] * y
				c2 += a2[p] * y
				c3 += a3[p] * y
			}
			*(*[4]T)(c[j*ldc+i:]) = [4]T{c0, c1, c2, c3}
		}
	}
}

func moments[T float](m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int, mean, variance []T, ldo int) {
	for i := 0; i < m; i += 4 {
		a0, a1, a2, a3 := fourRows(phi, i, ldp, k)
		for j := range n {
			var m0, m1, m2, m3, v0, v1, v2, v3 T
			wv := wVar[j*ldw:][:k]
			for p, w := range wMean[j*ldw:][:k] {
				x0, x1, x2, x3 := a0[p], a1[p], a2[p], a3[p]
				s := wv[p]
				m0, v0 = m0+x0*w, v0+x0*x0*s
				m1, v1 = m1+x1*w, v1+x1*x1*s
				m2, v2 = m2+x2*w, v2+x2*x2*s
				m3, v3 = m3+x3*w, v3+x3*x3*s
			}
			*(*[4]T)(mean[j*ldo+i:]) = [4]T{m0, m1, m2, m3}
			*(*[4]T)(variance[j*ldo+i:]) = [4]T{v0, v1, v2, v3}
		}
	}
}

// momentsBackward takes two rows at a time, which halves the traffic to dMean
// and dVar. A last odd row is paired with itself at zero weight.
func momentsBackward[T float](m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int,
	gMean, gVar []T, ldg int, dMean, dVar, dPhi []T,
) {
	for i := 0; i < m; i += 2 {
		next := min(i+1, m-1)
		a0, a1 := phi[i*ldp:][:k], phi[next*ldp:][:k]
		d0, d1 := dPhi[i*ldp:][:k], dPhi[next*ldp:][:k]
		clear(d0)
		clear(d1)
		for j := range n {
			var gm1, gv1 T
			gm0, gv0 := gMean[j*ldg+i], gVar[j*ldg+i]
			if next != i {
				gm1, gv1 = gMean[j*ldg+next], gVar[j*ldg+next]
			}
			wv := wVar[j*ldw:][:k]
			dm, dv := dMean[j*ldw:][:k], dVar[j*ldw:][:k]
			for p, w := range wMean[j*ldw:][:k] {
				x0, x1 := a0[p], a1[p]
				s := wv[p]
				t0, t1 := gv0*x0, gv1*x1
				dm[p] += gm0*x0 + gm1*x1
				dv[p] += t0*x0 + t1*x1
				d0[p] += gm0*w + t0*s
				d1[p] += gm1*w + t1*s
			}
		}
	}
}

func momentsBackwardReLU[T float](m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int,
	gMean, gVar []T, ldg int, dMean, dVar, dPhi []T,
) {
	momentsBackward(m, n, k, phi, ldp, wMean, wVar, ldw, gMean, gVar, ldg, dMean, dVar, dPhi)
	for i := range m {
		row := dPhi[i*ldp:][:k]
		reluBackward(row, phi[i*ldp:], row)
	}
}
