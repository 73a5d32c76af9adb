package checkpoint

import "slices"

// Records returns those of the runs so far. c may be nil.
func (c *File) Records() []Record {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.runs)
}
