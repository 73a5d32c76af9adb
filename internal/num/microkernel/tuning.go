package microkernel

// Tuning is the block sizes and thresholds of an instruction set. Sizes in
// bytes serve both element types. A field marked "rounds" decides where a sum
// is cut or which routine takes it, so changing it changes the last bits.
type Tuning struct {
	Tiles     TileTuning
	Dots      DotsTuning
	Triangles TriangleTuning

	// MinShare is the least work, in multiply-adds, that pays for another goroutine.
	MinShare float64
}

// TileTuning is for products that go through Gemm. A strip of MR rows of A
// stays in L1 while it meets a block of B, which stays in L2.
type TileTuning struct {
	DepthBytes int // most of a row of A in a block; rounds
	Cols       int // most columns of B in a block
	Rows       int // of A for one call of Gemm, which bounds the call's time
	RowUnit    int // rows are shared out in multiples of it; MR and RowGroup divide it

	// An operand is not copied if its block spans at most UnpackedBytes, nor is
	// B if it meets at most UnpackedRows rows of A. UnpackedAlignedBytes is the
	// limit for a B whose rows are a whole number of vectors apart.
	UnpackedBytes        int
	UnpackedAlignedBytes int
	UnpackedRows         int

	// CosSinDepth is the most inputs for which GemmCosSin beats Gemm followed by
	// SinCosRows. It is zero in a set that has no GemmCosSin of its own.
	CosSinDepth int
}

// DotsTuning is for products with few columns, which may go through Dots.
type DotsTuning struct {
	Rows    int // of A for one call of Dots; RowGroup divides it
	Depth   int // most of their elements in that call; rounds
	Vectors int // a C that is this many vectors wide, or more, goes through Gemm; rounds

	// The costs of one row of C by either route, in any one unit. They round.
	SumCost     int // of the sum across lanes that ends a dot product
	VectorCost  int // of each vector of a dot product
	TileCost    int // of each vector across a tile, for one step in depth
	LatencyCost int // the least for such a step, which waits for the one before
}

// TriangleTuning is for triangular products, solves and factorisations, which
// halve a triangle until it is small. Every field rounds.
type TriangleTuning struct {
	BlockOrder int // of the largest block that goes straight to the micro-kernels; 16 divides it
	DenseOrder int // of the largest triangle not worth halving to spare the work on its zeros
	SplitUnit  int // a triangle is halved at a multiple of it; at most either order
}
