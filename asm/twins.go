package asm

import "github.com/arcgp/arcgp/internal/num/microkernel"

type float = microkernel.Float

// twins returns the routines written in Go.
func twins[T float]() *microkernel.Set[T] {
	return &microkernel.Set[T]{
		Name: "go", Supported: true, Lanes: 4, MR: 2, NR: twinNR,
		Products: microkernel.Products[T]{
			Gemm:                gemm[T],
			Pack:                pack[T],
			Transpose:           transpose[T],
			Gather:              gather[T],
			Dots:                dots[T],
			Moments:             moments[T],
			MomentsBackward:     momentsBackward[T],
			MomentsBackwardReLU: momentsBackwardReLU[T],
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
}
