package asm

func sparseMul[T float](m, n int, starts, index []int32, value []T, b []T, ldb int, c []T, ldc int) {
	for i := range m {
		for p := starts[i]; p < starts[i+1]; p++ {
			axpy(c[i*ldc:][:n], b[int(index[p])*ldb:], value[p])
		}
	}
}

func sparseMulT[T float](m, n int, starts, index []int32, value []T, c []T, ldc int, b []T, ldb int) {
	for i := range m {
		for p := starts[i]; p < starts[i+1]; p++ {
			axpy(b[int(index[p])*ldb:][:n], c[i*ldc:], value[p])
		}
	}
}
