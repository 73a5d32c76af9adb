package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
	"github.com/arcgp/arcgp/svi"
)

const (
	barInterval  = 100 * time.Millisecond // between redrawings on a terminal
	lineInterval = 5 * time.Second        // between lines anywhere else
)

// A console writes all that is not a result: notices, errors and progress.
// Several goroutines may use it at once.
type console struct {
	file     *os.File
	terminal bool
	silent   bool // show errors only

	mu    sync.Mutex
	drawn int // width of the bar on the screen
	shown time.Time
}

func newConsole(f *os.File) *console {
	return &console{file: f, terminal: term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (c *console) notice(text string) {
	if !c.silent {
		c.println(text)
	}
}

func (c *console) noticef(format string, args ...any) { c.notice(fmt.Sprintf(format, args...)) }

func (c *console) fail(err error) {
	c.println("error: " + strings.TrimSpace(fault.Reword(err, flagOf)))
}

func (c *console) println(text string) {
	c.clear()
	fmt.Fprintln(c.file, "arcgp:", table.Printable(text, "\n\t"))
}

// clear takes the bar off the screen.
func (c *console) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drawn > 0 {
		fmt.Fprintf(c.file, "\r%*s\r", c.drawn+len("^C"), "")
		c.drawn = 0
	}
}

func (c *console) progress(p svi.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	interval := lineInterval
	if c.terminal {
		interval = barInterval
	}
	if c.silent || time.Since(c.shown) < interval {
		return
	}
	c.shown = time.Now()
	if !c.terminal {
		fmt.Fprintf(c.file, "arcgp: %s %s\n", p.Stage, strings.TrimSpace(status(p)))
		return
	}
	width, _, err := term.GetSize(int(c.file.Fd()))
	if err != nil || width == 0 {
		width = 80
	}
	c.drawn = max(min(width, 120)-len("^C")-1, 1) // the echo of Ctrl-C must not wrap the line
	fmt.Fprint(c.file, "\r"+bar(p, c.drawn))
}

func status(p svi.Progress) string {
	s := fmt.Sprintf("%3.0f%%  step %d  loss %#.4g", 100*p.Fraction, p.Step, p.Loss)
	if p.Elapsed >= time.Second/2 && p.Fraction > 1e-4 && p.Fraction < 1 { // any sooner is a wild guess
		left := time.Duration(float64(p.Elapsed) * (1 - p.Fraction) / p.Fraction)
		s += fmt.Sprintf("  %v left", (left + time.Second).Truncate(time.Second))
	}
	return s
}

// bar returns a line of exactly width characters.
func bar(p svi.Progress, width int) string {
	const statusWidth = 46 // set aside, so that the bar does not jump as the numbers change
	line := status(p)
	cells := min(width-statusWidth-len(p.Stage)-2, 40)
	if cells >= 5 {
		done := min(max(int(p.Fraction*float64(cells)), 0), cells)
		line = p.Stage + " " + strings.Repeat("█", done) + strings.Repeat("░", cells-done) + " " + line
	}
	return fmt.Sprintf("%-*.*s", width, width, line)
}
