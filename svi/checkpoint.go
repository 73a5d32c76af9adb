package svi

import (
	"time"

	"github.com/arcgp/arcgp/internal/data/checkpoint"
)

// A Checkpoint is a file that holds the state of every run of one fit, by the
// name of its [Problem]. Several runs may use it at once.
//
// A run saves itself at intervals, when it is cancelled or fails, and when it
// ends. Each save replaces the file atomically. A run that finds itself in the
// file goes on from there, to the same bits as if it had never stopped, and a
// finished one returns its parameters at once. So a fit resumes by being called
// again. A run whose name the file does not have starts afresh. One that it has
// with other data or settings is refused, and then so is every further run until
// the file is opened again, lest it spoil the file for its own fit.
//
// Among several ranks, only the file of rank 0 is used.
type Checkpoint checkpoint.File

// OpenCheckpoint returns the checkpoint at path, which is empty if there is no
// such file. To start afresh, remove the file first. Runs save at intervals of
// every, or of a minute if it is 0.
func OpenCheckpoint(path string, every time.Duration) (*Checkpoint, error) {
	f, err := checkpoint.Open(path, every)
	return (*Checkpoint)(f), err
}

// Err returns the error of the latest save that failed, or nil if none has. Such a save
// does not end a run, and the next one tries again. c may be nil.
func (c *Checkpoint) Err() error { return c.file().Err() }

func (c *Checkpoint) file() *checkpoint.File { return (*checkpoint.File)(c) }
