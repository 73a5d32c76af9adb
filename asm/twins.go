package asm

import "github.com/arcgp/arcgp/internal/num/microkernel"

type float = microkernel.Float

var _ = register(instructionSet{name: "go", supported: true, tuning: zen3Tuning})

// twins returns the routines written in Go, from which every table starts.
func twins[T float]() *microkernel.Set[T] {
	s := &microkernel.Set[T]{
		Lanes: 4,
		Products: microkernel.Products[T]{
			Gemm:                gemm[T],
			GemmCosSin:          gemmCosSin[T],
			GemmDots:            gemmDots[T],
			Transpose:           transpose[T],
			Gather:              gather[T],
			Dots:                dots[T],
			Moments:             moments[T],
			MomentsBackward:     momentsBackward[T],
			MomentsBackwardReLU: momentsBackwardReLU[T],
		},
		Sparse: microkernel.Sparse[T]{
			SparseMul:  sparseMul[T],
			SparseMulT: sparseMulT[T],
		},
		Linear: microkernel.Linear[T]{
			AbsSum:     absSum[T],
			Rotate:     rotate[T],
			RotateRows: rotateRows[T],
			DotAxpy:    dotAxpy[T],
		},
		Elementwise: microkernel.Elementwise[T]{
			Exp:            exp[T],
			Log:            log[T],
			Sqrt:           sqrt[T],
			Step:           step[T],
			SinCos:         sinCos[T],
			Mul:            mul[T],
			MulAdd:         mulAdd[T],
			Scale:          scale[T],
			Axpy:           axpy[T],
			Dot:            dot[T],
			Sum:            sum[T],
			SinCosRows:     sinCosRows[T],
			SinCosBackward: sinCosBackward[T],
			ReLUBackward:   reluBackward[T],
			SquareBackward: squareBackward[T],
			Normal:         normal[T],
			NormalMixture:  normalMixture[T],
			Adam:           adam[T],
		},
		Variational: microkernel.Variational[T]{
			Sample:          sample[T],
			Perturb:         perturb[T],
			PerturbBackward: perturbBackward[T],
			Weights:         weights[T],
			WeightsBackward: weightsBackward[T],
		},
	}
	setTile(s, 2, twinNR)
	return s
}
