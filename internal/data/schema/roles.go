package schema

import (
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// role is what the user has said a column is.
type role uint8

const (
	guessed role = iota
	ignored
	forcedCategory
	forcedNumber
)

// assignRoles applies the request to the columns of the first file.
func (s *survey) assignRoles(r *table.Reader, asWords []int) error {
	for _, given := range []struct {
		setting fault.Setting
		specs   []string
		role    role
	}{
		{table.SetIgnore, s.request.Ignore, ignored},
		{table.SetCategories, s.request.Categories, forcedCategory},
		{table.SetNumbers, s.request.Numbers, forcedNumber},
	} {
		found, err := table.Find(given.specs, s.names)
		if err != nil {
			return fault.Errorf("%s: %w", given.setting, err)
		}
		for _, j := range found {
			old := s.columns[j].role
			if old != guessed && old != given.role {
				return fault.Errorf("%s is named by more than one of %s, %s and %s",
					table.Quote(s.names[j]), table.SetIgnore, table.SetCategories, table.SetNumbers)
			}
			s.columns[j].role = given.role
			s.columns[j].countAll = given.role == forcedCategory
		}
	}
	for _, j := range asWords {
		s.columns[j].countAll = true
	}

	if err := s.assignAnnotations(); err != nil {
		return err
	}
	for _, j := range r.Nominal {
		if p := &s.columns[j]; p.role == guessed {
			p.role = forcedCategory
			p.countAll = true
		}
	}
	return s.assignTargets(r)
}

// assignTargets marks the targets that the request names, or else the default ones.
func (s *survey) assignTargets(r *table.Reader) (err error) {
	s.targets, err = table.Find(s.request.Targets, s.names)
	if err != nil {
		return fault.Errorf("%s: %w", table.SetTargets, err)
	}
	if len(s.targets) == 0 {
		if r.Coded && r.Labels == 0 {
			return fault.Errorf("an IDX file holds no targets; name the file of labels with %s", table.SetLabels)
		}
		s.targets = s.defaultTargets()
	}
	for _, j := range s.targets {
		p := &s.columns[j]
		if s.annotations.includes(j) {
			return fault.Errorf("the target %s is also named by %s, %s, %s or %s",
				table.Quote(s.names[j]), table.SetWeight, table.SetGroup, table.SetOrder, table.SetNoiseSD)
		}
		if p.target || p.role == ignored {
			return fault.Errorf("the target %s is named twice, or also by %s", table.Quote(s.names[j]), table.SetIgnore)
		}
		p.target = true
		p.countAll = s.request.Task != Regression
		p.words.limit = 4 * maxClasses
	}
	return nil
}

// defaultTargets returns the columns of a file of labels, or else the last column. It
// passes over those that have another use, or no name, as remarks in the margin have none.
func (s *survey) defaultTargets() (targets []int) {
	firstLabel := len(s.names) - s.labels
	for j := range slices.Backward(s.names) {
		if j < firstLabel && len(targets) > 0 {
			break
		}
		if s.columns[j].role != ignored && !s.annotations.includes(j) && !s.unnamed(j) {
			targets = slices.Insert(targets, 0, j)
		}
	}
	return targets
}

// findOne returns the one column that a setting names, or -1 if it was not given.
func findOne(setting fault.Setting, spec string, names []string) (int, error) {
	if spec == "" {
		return -1, nil
	}
	found, err := table.Find([]string{spec}, names)
	switch {
	case err != nil:
		return -1, fault.Errorf("%s: %w", setting, err)
	case len(found) > 1:
		return -1, fault.Errorf("%s takes one column, not %d", setting, len(found))
	}
	return found[0], nil
}

// assignAnnotations finds the columns that the request names for annotations and for
// logarithms, and gives them the roles that follow.
func (s *survey) assignAnnotations() error {
	a := &s.annotations
	groups, err := table.Find(s.request.Group, s.names)
	if err != nil {
		return fault.Errorf("%s: %w", table.SetGroup, err)
	}
	for _, j := range groups {
		a.Group = append(a.Group, Column{Index: j, Kind: Category})
	}
	for _, given := range []struct {
		setting fault.Setting
		spec    string
		column  **Column
		role    role
	}{
		{table.SetOrder, s.request.Order, &a.Order, forcedNumber},
		{table.SetWeight, s.request.Weight, &a.Weight, ignored},
		{table.SetNoiseSD, s.request.NoiseSD, &a.NoiseSD, ignored},
	} {
		j, err := findOne(given.setting, given.spec, s.names)
		if err != nil {
			return err
		}
		if j < 0 {
			continue
		}
		p := &s.columns[j]
		if given.role == ignored && (a.includes(j) || p.role == forcedCategory) {
			return fault.Errorf("%s names %s, which has been given another use too", given.setting, table.Quote(s.names[j]))
		}
		if p.role == guessed || given.role == ignored {
			p.role = given.role
		}
		*given.column = &Column{Index: j, Kind: Number}
	}
	return s.assignLogs()
}

func (s *survey) assignLogs() error {
	logs, err := table.Find(s.request.Log, s.names)
	if err != nil {
		return fault.Errorf("%s: %w", table.SetLog, err)
	}
	for _, j := range logs {
		p := &s.columns[j]
		if p.role == ignored || p.role == forcedCategory {
			return fault.Errorf("%s names %s, which is no numeric input or target", table.SetLog, table.Quote(s.names[j]))
		}
		p.role = forcedNumber
		p.log = true
	}
	return nil
}
