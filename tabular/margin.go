package tabular

import "github.com/arcgp/arcgp/internal/data/rows"

// A margin gathers what one rank's rows carry beside their inputs and targets. It has
// no store until some row has anything.
type margin struct {
	has    rows.Annotated
	shape  shape
	onDisk bool

	store  store
	rows   int
	buffer rows.Row
}

// bytes returns the memory that the annotations take, apart from any gaps.
func (m *margin) bytes() (size float64) {
	for _, has := range []bool{m.has.Weight, m.has.Group, m.has.Order, m.has.NoiseSD} {
		if has {
			size += rows.SparseBytes(m.shape.rows, m.shape.rows)
		}
	}
	return size
}

var noTarget = []float64{0}

// see takes note of a row of any rank, and keeps it if it is this one's.
func (m *margin) see(x *rows.Row, own bool) error {
	m.has.Gaps = m.has.Gaps || len(x.Gaps) > 0
	if m.store == nil && m.has != (rows.Annotated{}) {
		if err := m.open(); err != nil {
			return err
		}
	}
	if !own {
		return nil
	}
	m.rows++
	if m.store == nil {
		return nil
	}
	x.Margin(&m.buffer)
	return m.store.add(m.buffer, noTarget)
}

// open makes the store, with an empty row for each so far.
func (m *margin) open() error {
	s, err := newStore(m.shape, m.onDisk)
	if err != nil {
		return err
	}
	m.store = s
	for range m.rows {
		if err := s.add(rows.Row{}, noTarget); err != nil {
			return err
		}
	}
	return nil
}

// annotate returns the table of the rows seen, with all that they carry.
func (m *margin) annotate(table *rows.Source, budget rows.Budget) (*rows.Source, error) {
	if m.store == nil {
		return table, nil
	}
	stored, err := m.store.finish(budget)
	if err != nil {
		return nil, err
	}
	return table.WithMargin(m.has, stored), nil
}

// Close removes the store's file, if it has one.
func (m *margin) Close() error {
	if m.store == nil {
		return nil
	}
	return m.store.Close()
}
