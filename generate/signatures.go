package main

// The signatures of the routines that each back end describes for itself.
const (
	gemmSignature       = "(m, n, k int, alpha T, a []T, rsa, csa int, b []T, ldb, psb int, beta T, c []T, ldc int, relu bool)"
	gemmCosSinSignature = "(m, n, k int, a []T, rsa, csa int, b []T, ldb int, scale T, cos, sin []T, ldc int)"
	momentsSignature    = "(m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int, mean, variance []T, ldo int)"
	dotsSignature       = "(m, n, k int, a []T, lda int, b []T, ldb int, c []T, ldc int)"
	gemmDotsSignature   = "(m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)"
	backwardSignature   = "(m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int, " +
		"gMean, gVar []T, ldg int, dMean, dVar, dPhi []T)"
	packSignature      = "(k, n int, src []T, lds int, dst []T)"
	transposeSignature = "(m, n int, src []T, lds int, dst []T, ldd int)"
	gatherSignature    = "(m, n int, rows []int32, src []T, lds int, dst []T, ldd int)"
)
