package checkpoint

import "fmt"

// Plan reads the fit's plan, if the file has one. c may be nil.
func (c *File) Plan(into any) (found bool, err error) {
	if c == nil {
		return false, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.archive == nil || !c.archive.Has(planEntry) {
		return false, nil
	}
	if err := c.archive.JSON(planEntry, into); err != nil {
		return false, fmt.Errorf("checkpoint %s: %w", c.path, err)
	}
	return true, nil
}

// SetPlan replaces the fit's plan, which reaches the disk with the next run that
// saves. It does nothing if c is nil.
func (c *File) SetPlan(plan any) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.archive == nil {
		return errNotOpened
	}
	return c.archive.PutJSON(planEntry, plan)
}

// Unplanned reports whether the file has runs but no plan. c may be nil.
func (c *File) Unplanned() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.runs) > 0 && !c.archive.Has(planEntry)
}
