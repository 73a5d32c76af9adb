// Package mpi binds the few calls of Open MPI that data-parallel training needs.
//
// It uses cgo, and is empty unless built with the tag mpi.
package mpi
