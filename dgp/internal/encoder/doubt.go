package encoder

// Doubts calls visit with the variance of each effect of a level or a single
// value that the row depends on, in the units of the standardised target. An
// effect that training never saw has its term's prior. id tells effects apart.
func (e *Encoder) Doubts(r *Row, visit func(id int, variance float64)) {
	if e.model == nil {
		return
	}
	for i := range e.Numbers {
		term := numberTerms*i + valueTerm
		if e.Groups[term] < 0 {
			continue
		}
		if column, ok := e.valueColumn(r, i); ok {
			visit(int(column), float64(e.model.Variances[column]))
		} else {
			visit(-term-1, float64(e.model.Priors[term]))
		}
	}

	// Both the cells and the categories are in the order of the inputs.
	cells := r.Cells[len(e.Numbers):]
	for i, c := range e.Categories {
		unknown := 1.0 // all but for a known level; a row of shares leaves most of it
		for ; len(cells) > 0 && cells[0].Input < int(c.First+c.Levels); cells = cells[1:] {
			cell := cells[0]
			if cell.Input < int(c.First) { // a word
				continue
			}
			column := e.roles[cell.Input].column
			weight := min(cell.Raw*cell.Raw, 1)
			visit(int(column), weight*float64(e.model.Variances[column]))
			unknown -= weight
		}
		term := numberTerms*len(e.Numbers) + i
		visit(-term-1, max(unknown, 0)*float64(e.model.Priors[term]))
	}
}

// Doubt returns the sum of the row's Doubts.
func (e *Encoder) Doubt(r *Row) (variance float64) {
	e.Doubts(r, func(_ int, v float64) { variance += v })
	return variance
}
