package cov

import (
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// New returns the function s of the given number of inputs, whose units are 1.
// It panics if the arguments of s do not suit those.
//
// With bias, the arc-cosine and linear kernels see one more input, a learned
// constant. Without it, their functions are all 0 at the origin.
func New(s Spec, inputs int, bias bool) *Function {
	t := Table{Inputs: slices.Repeat([]Input{{Unit: 1}}, inputs), TargetUnit: 1}
	f, err := bind(s, t, bias)
	if err != nil {
		panic("cov: " + err.Error())
	}
	return f
}

// Bind returns the function s, with bias, of the standardised inputs of t.
func Bind(s Spec, t Table) (*Function, error) { return bind(s, t, true) }

func bind(s Spec, t Table, bias bool) (*Function, error) {
	b := binder{Function: &Function{inputs: len(t.Inputs)}, table: t, bias: bias, seen: make(map[*family.Family]int)}
	_, err := b.add(s, 2*math.Log(t.TargetUnit))
	return b.Function, err
}

// A binder builds a Function.
type binder struct {
	*Function
	table Table
	bias  bool
	seen  map[*family.Family]int // the number of leaves of each so far
}

// add appends the nodes of s, whose values have a unit with the given log, and
// returns the index of the last.
func (b *binder) add(s Spec, logUnit float64) (int, error) {
	if s.Operator.isLeaf() {
		if err := b.addLeaf(s, logUnit); err != nil {
			return 0, fmt.Errorf("the kernel's term %s: %w", s, err)
		}
		return len(b.nodes) - 1, nil
	}
	logUnits := slices.Repeat([]float64{logUnit}, len(s.Terms))
	if s.Operator == Product {
		logUnits = shareUnit(s.Terms, logUnit)
	}
	var left int
	firstParams := make([]int, len(s.Terms))
	for i, t := range s.Terms {
		firstParams[i] = len(b.params)
		right, err := b.add(t, logUnits[i])
		if err != nil {
			return 0, err
		}
		if i > 0 {
			b.nodes = append(b.nodes, node{s.Operator, left, right})
		}
		left = len(b.nodes) - 1
	}
	if s.Operator == Product {
		b.mergeVariances(s.Terms, firstParams)
	}
	return left, nil
}

// carrier returns the factor of a product whose variance sets the product's size.
func carrier(factors []Spec) int {
	for _, suits := range []func(Spec) bool{
		func(s Spec) bool { return s.givesVariance() && !s.Given[Variance].Fixed },
		func(s Spec) bool { return s.Operator.isLeaf() && !s.givesVariance() },
		func(s Spec) bool { return !s.Operator.isLeaf() },
	} {
		if i := slices.IndexFunc(factors, suits); i >= 0 {
			return i
		}
	}
	return 0
}

// shareUnit splits the log of a product's unit among its factors. The carrier
// gets what is left once every other given variance is 1 in standardised units.
func shareUnit(factors []Spec, logUnit float64) []float64 {
	shares := make([]float64, len(factors))
	main := carrier(factors)
	shares[main] = logUnit
	for i, s := range factors {
		if g, ok := s.Given[Variance]; ok && i != main {
			shares[i] = math.Log(g.Number)
			shares[main] -= shares[i]
		}
	}
	return shares
}

// mergeVariances has the learned variances of a product's leaves reported as one,
// since only their product means anything. A leaf's first parameter is its variance.
func (b *binder) mergeVariances(factors []Spec, firstParams []int) {
	main := carrier(factors)
	if !factors[main].Operator.isLeaf() {
		return
	}
	whole := &b.params[firstParams[main]]
	for i, s := range factors {
		if i != main && s.Operator.isLeaf() && !s.givesVariance() {
			part := &b.params[firstParams[i]]
			part.hidden = true
			whole.times = append(whole.times, part.index)
		}
	}
}

func (b *binder) addLeaf(s Spec, logUnit float64) error {
	columns, err := b.table.find(s.Columns)
	if err != nil {
		return err
	}
	l := newLeaf(s.Family, columns, b.bias)
	l.node = len(b.nodes)
	l.offset = len(b.slots)
	b.leaves = append(b.leaves, l)
	b.nodes = append(b.nodes, node{})

	earlier := b.seen[s.Family]
	b.seen[s.Family]++
	term := s.Family.Name
	if earlier > 0 {
		term = fmt.Sprintf("%s#%d", term, earlier+1)
	}
	named := func(key string, start float64) param {
		return param{Parameter: Parameter{Term: term, Key: key}, start: start}
	}

	logInputs := math.Log(float64(max(len(columns), 1)))
	variance := named(Variance, 0)
	variance.logUnit = logUnit
	if l.Unscaled {
		variance.start = -logInputs
	}
	if err := b.addSingle(variance, s.Given[Variance]); err != nil {
		return err
	}
	l.firstLength = len(b.free)
	if l.scales > 0 {
		// Leaves that started alike would stay alike.
		if err := b.addByInput(named(Length, logInputs/2-float64(earlier%4)), s, columns); err != nil {
			return err
		}
	}
	l.endLength = len(b.free)
	if l.periods > 0 {
		if err := b.addByInput(named(Period, 0), s, columns); err != nil {
			return err
		}
	}
	if l.biases > 0 {
		b.slots = append(b.slots, b.addParam(named(bias, 0), Given{}))
	}
	if l.Shape != nil {
		return b.addSingle(named(l.Shape.Name, math.Log(l.Shape.Start)), s.Given[l.Shape.Name])
	}
	return nil
}

// addParam appends p, with its value if g has one, and returns a slot that follows it.
func (b *binder) addParam(p param, g Given) slot {
	if g.Number > 0 {
		p.Value, p.Fixed = g.Number, g.Fixed
		if g.Suffix != "" {
			p.Value = g.Number * seconds[g.Suffix] / seconds[p.TimeUnit]
		}
		if !p.idle {
			p.start = math.Log(p.Value) - p.logUnit
		}
	}
	if p.Fixed {
		p.index = -1
		b.params = append(b.params, p)
		return slot{index: -1, offset: p.start}
	}
	p.index = len(b.free)
	b.free = append(b.free, len(b.params))
	b.params = append(b.params, p)
	return slot{index: p.index}
}

// addSingle appends a parameter that fills one slot.
func (b *binder) addSingle(p param, g Given) error {
	b.slots = append(b.slots, b.addParam(p, g))
	return b.params[len(b.params)-1].checkStart()
}

// addByInput appends a slot for each of the inputs, with the parameters behind them.
func (b *binder) addByInput(p param, s Spec, inputs []int) error {
	g := s.Given[p.Key]
	shares := s.Isotropic && p.Key == Length
	var common param
	var commonSlot slot
	if shares {
		common = b.inUnitsOf(p, s.Family, inputs)
		if err := common.checkSuffix(g); err != nil {
			return err
		}
		commonSlot = b.addParam(common, g)
		if err := b.params[len(b.params)-1].checkStart(); err != nil {
			return err
		}
	}
	for _, j := range inputs {
		own := b.inUnitsOf(p, s.Family, []int{j})
		own.Input = b.table.Label(j)
		own.input = j
		switch {
		case b.table.Inputs[j].Gap:
			b.slots = append(b.slots, b.addParam(own, Given{}))
		case shares:
			tied := commonSlot
			if !own.idle {
				tied.offset += common.logUnit - own.logUnit
			}
			if math.Abs(tied.offset) > maxLog {
				return fmt.Errorf("the spread of %s is too unlike the others' for one length scale", own.Input)
			}
			b.slots = append(b.slots, tied)
		default:
			if err := own.checkSuffix(g); err != nil {
				return err
			}
			if err := b.addSingle(own, g); err != nil {
				return err
			}
		}
	}
	return nil
}

// inUnitsOf returns p as a parameter of the given inputs. If it is a distance, its
// unit is the geometric mean of theirs.
func (b *binder) inUnitsOf(p param, f *family.Family, inputs []int) param {
	var sum, count float64
	var timeUnits []string
	for _, j := range inputs {
		in := b.table.Inputs[j]
		if in.Gap && len(inputs) > 1 {
			continue
		}
		timeUnits = append(timeUnits, in.TimeUnit)
		if in.Unit > 0 {
			sum += in.logUnit()
			count++
		}
	}
	p.idle = count == 0
	p.distance = isDistance(f, p.Key)
	if p.distance && !p.idle {
		p.logUnit = sum / count
	}
	if p.distance && len(slices.Compact(timeUnits)) == 1 {
		p.TimeUnit = timeUnits[0]
	}
	return p
}

func (p *param) checkSuffix(g Given) error {
	if g.Suffix != "" && p.TimeUnit == "" {
		return fmt.Errorf("%s is given in a unit of time, which needs columns of dates or times", p.Name())
	}
	return nil
}

func (p *param) checkStart() error {
	if !(math.Abs(p.start) <= maxGivenLog) || math.IsInf(p.Value, 0) {
		return fmt.Errorf("%s is %g, which is too far from the scale of the data, about %.3g", p.Name(), p.Value, math.Exp(p.logUnit))
	}
	return nil
}
