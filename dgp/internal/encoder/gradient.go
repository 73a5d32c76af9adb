package encoder

// Pull takes dx, a gradient for the encoded row x, back to the scaled value of
// each of r's cells. A number's single values have none. It overwrites dx.
func (e *Encoder) Pull(dCells, dx, x []float64, r *Row) {
	if e.denseRamps() > 0 {
		e.Fold(dx, x)
	}
	clear(dCells)
	copy(dCells, dx[:len(e.Numbers)])
	if len(e.Direct)+e.ramps > 0 {
		e.pullEntries(dCells, dx[e.Shared()+1:], r)
	}
	if e.model != nil {
		e.pullEffects(dCells, dx[len(e.Numbers):e.Shared()], r)
	}
}

// pullEntries goes through the sparse entries in the order of Write.
func (e *Encoder) pullEntries(dCells, dEntries []float64, r *Row) {
	next := func() float64 {
		dValue := dEntries[1]
		dEntries = dEntries[2:]
		return dValue
	}
	for i := len(e.Numbers); i < len(r.Cells); i++ {
		if e.roles[r.Cells[i].Input].direct >= 0 {
			dCells[i] += next()
		}
	}
	for i, n := range e.Numbers {
		if n.Ramps == nil {
			continue
		}
		at := locate(n.Ramps, r.Cells[i].Scaled)
		if at.knot > 0 {
			dCells[i] -= next() * rampStep * at.slope
		}
		dCells[i] += next() * rampStep * at.slope
	}
}

func (e *Encoder) pullEffects(dCells, dSums []float64, r *Row) {
	for i, n := range e.Numbers {
		first := e.terms[numberTerms*i:]
		dCells[i] += e.byColumn(dSums, first[slopeTerm])
		if n.Knots != nil {
			at := locate(n.Knots, r.Cells[i].Scaled)
			below := first[knotTerm] + int32(at.knot)
			dCells[i] += (e.byColumn(dSums, below+1) - e.byColumn(dSums, below)) * at.slope
		}
	}
	for i := len(e.Numbers); i < len(r.Cells); i++ {
		column := e.roles[r.Cells[i].Input].column
		if column >= 0 {
			dCells[i] += e.byColumn(dSums, column) / indicatorStep
		}
	}
}

// byColumn returns the gradient for a row's entry in a column of the additive
// model, given that for the groups of effects.
func (e *Encoder) byColumn(dSums []float64, column int32) (d float64) {
	group := e.Groups[e.termOf[column]]
	dTotal := dSums[len(dSums)-e.Outputs:]
	for o, mean := range e.model.Means[int(column)*e.Outputs:][:e.Outputs] {
		dSum := dTotal[o]
		if group >= 0 {
			dSum += dSums[group*e.Outputs+o]
		}
		d += dSum * float64(mean*e.Gain)
	}
	return d
}
