package rows

// Recoded returns a dense table with the targets of s and other inputs. recode
// writes them to x, given a row of s and the same row of extra, which is nil or a
// dense table of this rank's rows alone. s must be no view. Nothing is read or copied.
func (s *Source) Recoded(inputs []Input, extra *Source, recode func(x []float64, raw Row, extra []float64)) *Source {
	d := s.derive(recoder{s, extra, recode}, len(inputs))
	d.has.Gaps = false // they number the inputs of s
	return d.Described(inputs)
}

type recoder struct {
	from, extra *Source
	recode      func(x []float64, raw Row, extra []float64)
}

func (r recoder) read(dst Block[float64], first int) error {
	stored := blocks.Get().(*Block[float64])
	defer blocks.Put(stored)
	extra := blocks.Get().(*Block[float64])
	defer blocks.Put(extra)
	if err := r.from.fill(stored, first, dst.Len()); err != nil {
		return err
	}
	if r.extra == nil {
		extra.X = resized(extra.X, dst.Len(), 0)
	} else if err := r.extra.fill(extra, first, dst.Len()); err != nil {
		return err
	}
	for i := range dst.Len() {
		r.recode(dst.X.Row(i), RowAt(stored, i), extra.X.Row(i))
	}
	dst.setRest(0, stored, 0, dst.Len())
	return nil
}
