package tabular

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/data/table"
)

// A loader makes the second pass, and keeps one rank's rows.
type loader struct {
	findings
	encoder     *schema.Encoder
	budget      rows.Budget
	rank, ranks int

	rows   store
	codes  store // what the narrow encoding needs beside rows, or nil
	margin margin
}

// load makes the second pass, and gives d the table of all ranks.
func (c *ReadConfig) load(ctx context.Context, d *Data, files *table.Source, found findings, e *schema.Encoder) error {
	l := &loader{findings: found, encoder: e, budget: rows.NewBudget(c.Memory), rank: c.Cluster.Rank, ranks: c.ranks()}
	if err := l.openStores(d); err != nil {
		return err
	}
	if err := l.scan(ctx, files); err != nil {
		return err
	}
	e.Report()
	d.notCounts = e.NotCounts()
	if c.Like == nil {
		e.ReportOrder()
	}
	if e.Rows() < l.ranks {
		return table.FileErrorf(files.Name(), "%s has %s with a target, which is too few", files.Name(), table.Count(e.Rows(), "row"))
	}
	if name, absent := e.AbsentTarget(); absent {
		return table.FileErrorf(files.Name(), "%s: the target %s has no value in any row", files.Name(), table.Quote(name))
	}

	own, err := l.rows.finish(l.budget)
	if err != nil {
		return err
	}
	own, err = l.margin.annotate(own.Described(e.Inputs()), l.budget)
	if err != nil {
		return err
	}
	if logs := found.Schema.Logs(); logs.Any() {
		own = own.WithLogs(logs)
	}
	shared, err := svidata.Data(own).Share(c.Cluster)
	if err != nil {
		return err
	}
	all := svidata.Source(shared)
	if l.ranks > 1 {
		if err := agree(all, found.Schema, e.Rows()); err != nil {
			return err
		}
	}
	if all.Sparse() && !all.Streamed() { // this is quick, and lets a fit start at once
		if _, err := all.Summary(ctx); err != nil {
			return err
		}
	}
	d.encoding = encoding{schema: found.Schema, rows: shared, notices: found.Notices}
	if found.Narrowing != nil {
		d.narrow, err = l.narrow(all)
	}
	return err
}

// openStores makes the stores, which are d's to close.
func (l *loader) openStores(d *Data) (err error) {
	n := (l.Rows + l.ranks - 1) / l.ranks
	full := shape{rows: n, inputs: l.Schema.Width(), targets: len(l.Schema.Targets), nonZeros: l.NonZeros / l.ranks}
	codes := shape{rows: n, inputs: l.Narrowing.Codes(), targets: 1, nonZeros: n * l.Narrowing.Codes()}
	l.margin = margin{has: l.Schema.Annotated(), shape: shape{rows: n, inputs: rows.MarginWidth(full.inputs), targets: 1}}
	d.stores = append(d.stores, &l.margin)
	size := full.bytes() + l.margin.bytes()
	if codes.inputs > 0 {
		size += codes.bytes()
	}
	onDisk := !l.budget.HoldsBytes(size)
	l.margin.onDisk = onDisk
	if !full.sparse() {
		l.encoder.WriteZeros()
	}
	l.rows, err = newStore(full, onDisk)
	if err != nil {
		return err
	}
	d.stores = append(d.stores, l.rows)
	if codes.inputs == 0 {
		return nil
	}
	l.codes, err = newStore(codes, onDisk)
	if err != nil {
		return err
	}
	d.stores = append(d.stores, l.codes)
	return nil
}

// scan encodes every row on every rank, so that all meet the same errors and gaps.
func (l *loader) scan(ctx context.Context, files *table.Source) error {
	e := l.encoder
	y := make([]float64, len(l.Schema.Targets))
	codes := make([]float64, l.Narrowing.Codes())
	return files.Scan(ctx, l.options, func(r *table.Reader) (func() error, error) {
		return func() error {
			x, err := e.Next(y)
			if err != nil || x == nil {
				return err
			}
			if e.Rows() > l.Rows {
				return table.FileErrorf(r.File, "%s changed while it was being read", r.File)
			}
			own := l.ranks == 1 || (e.Rows()-1)%l.ranks == l.rank
			if err := l.margin.see(x, own); err != nil || !own {
				return err
			}
			if err := l.rows.add(*x, y); err != nil || l.codes == nil {
				return err
			}
			l.Narrowing.Code(codes, e)
			return l.codes.add(rows.Row{Value: codes}, noTarget)
		}, e.Bind(r)
	})
}

// narrow returns the narrow encoding, as a view of the full one.
func (l *loader) narrow(full *rows.Source) (*encoding, error) {
	n := l.Narrowing
	if n.Err != nil {
		return &encoding{err: n.Err, notices: n.Notices}, nil //nolint:nilerr // only a fit that takes this encoding fails
	}
	var codes *rows.Source
	if l.codes != nil {
		var err error
		codes, err = l.codes.finish(l.budget)
		if err != nil {
			return nil, err
		}
	}
	view := full.Recoded(n.Inputs(l.encoder), codes, n.Recode)
	return &encoding{schema: n.Schema, rows: svidata.Data(view), notices: n.Notices}, nil
}

// agree checks that all ranks found the same columns, and n rows.
func agree(shared *rows.Source, s *schema.Schema, n int) error {
	hash := fnv.New32a()
	if err := json.NewEncoder(hash).Encode([]any{s, n}); err != nil {
		return err
	}
	all, err := shared.Gather([]float64{float64(hash.Sum32())})
	for rank := range all {
		if all[rank][0] != all[0][0] {
			return fmt.Errorf("rank %d reads another table than rank 0", rank)
		}
	}
	return err
}
