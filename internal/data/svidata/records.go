package svidata

import (
	"github.com/arcgp/arcgp/internal/data/checkpoint"
	"github.com/arcgp/arcgp/svi"
)

// Records returns what c holds of each run, but for its arrays. c may be nil.
func Records(c *svi.Checkpoint) []checkpoint.Record { return file(c).Records() }
