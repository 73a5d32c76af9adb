package rows

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Sum replaces v by its sum over the ranks. It is collective.
func (s *Source) Sum(v []float64) error {
	if s.Ranks() == 1 {
		return nil
	}
	if err := s.sum(v); err != nil {
		return fmt.Errorf("summing over ranks: %w", err)
	}
	return nil
}

// Gather returns every rank's v, which have the same length. It is collective.
func (s *Source) Gather(v []float64) ([][]float64, error) {
	all := make([]float64, s.Ranks()*len(v))
	copy(all[s.rank*len(v):], v)
	return slices.Collect(slices.Chunk(all, len(v))), s.Sum(all)
}

// Broadcast replaces v by that of rank root, bit for bit. It is collective.
func (s *Source) Broadcast(v []float64, root int) error {
	if s.rank != root {
		for i := range v {
			v[i] = math.Copysign(0, -1) // unlike +0, leaves the sign of any zero alone
		}
	}
	return s.Sum(v)
}

// Agree returns nil if err is nil on every rank. Otherwise every rank gets the
// error of the lowest rank that failed, so that none is left waiting for it.
// Agree is collective.
func (s *Source) Agree(err error) error {
	if s.Ranks() == 1 {
		return err
	}
	var text string
	if err != nil {
		text = fmt.Sprintf("rank %d: %v", s.rank, err)
	}
	kind := slices.IndexFunc(contextErrors, func(e error) bool { return errors.Is(err, e) })
	all, sumErr := s.Gather([]float64{float64(len(text)), float64(kind)})
	if sumErr != nil {
		return errors.Join(err, sumErr)
	}
	failed := slices.IndexFunc(all, func(v []float64) bool { return v[0] > 0 })
	if failed < 0 {
		return nil
	}
	if kind := int(all[failed][1]); kind >= 0 {
		return contextErrors[kind]
	}
	message, sumErr := s.broadcastBytes([]byte(text), failed)
	switch {
	case sumErr != nil:
		return errors.Join(err, sumErr)
	case failed == s.rank:
		return fmt.Errorf("rank %d: %w", s.rank, err)
	}
	return errors.New(string(message))
}

// contextErrors keep their identity from rank to rank.
var contextErrors = []error{context.Canceled, context.DeadlineExceeded}

// BroadcastBytes returns rank 0's bytes on every rank. It is collective.
func (s *Source) BroadcastBytes(b []byte) ([]byte, error) { return s.broadcastBytes(b, 0) }

func (s *Source) broadcastBytes(b []byte, root int) ([]byte, error) {
	if s.Ranks() == 1 {
		return b, nil
	}
	length := []float64{float64(len(b))}
	if err := s.Broadcast(length, root); err != nil {
		return nil, err
	}
	message := make([]float64, int(length[0]))
	if s.rank == root {
		for i, v := range b {
			message[i] = float64(v)
		}
	}
	err := s.Broadcast(message, root)
	b = make([]byte, len(message))
	for i, v := range message {
		b[i] = byte(v)
	}
	return b, err
}
