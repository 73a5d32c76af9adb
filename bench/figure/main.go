// Figure redraws Figure 1 of Cutajar et al. (2016): test error and MNLL against
// training time, for deep GPs and a sparse GP.
//
//	go run ./figure -data DIR
//
// It writes NAME.csv and NAME.png, and prints the longest fits as Markdown.
// docs/figure.md gives the method and the layout of DIR.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("figure: ", err)
	}
}

func run() error {
	data := flag.String("data", "", "the `folder` that holds powerplant, protein, spam, eeg and mnist")
	name := flag.String("o", "figure", "write `NAME`.csv and NAME.png")
	scale := flag.Float64("scale", 1, "multiply every time budget by this")
	jobs := flag.Int("jobs", runtime.GOMAXPROCS(0), "fits at a time, on one thread each")
	redraw := flag.Bool("redraw", false, "train nothing, and draw what NAME.csv holds")
	flag.Parse()
	if flag.NArg() > 0 || (*data == "") != *redraw || !(*scale > 0) || *jobs < 1 {
		flag.Usage()
		return errors.New("give either -data or -redraw, and a positive -scale and -jobs")
	}

	if !*redraw {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		if err := record(ctx, *name+".csv", *data, *scale, *jobs); err != nil {
			return err
		}
	}
	results, err := readResults(*name + ".csv")
	if err != nil {
		return err
	}
	fmt.Print(summary(results))
	return drawFigure(*name+".png", results)
}

// record runs every fit and writes the results to path. If one fails, it still
// writes those that have ended.
func record(ctx context.Context, path, folder string, scale float64, jobs int) error {
	var fits []fit
	for _, p := range problems {
		d, err := p.read(ctx, folder)
		if err != nil {
			return err
		}
		fits = append(fits, plan(p, d, scale)...)
	}
	results, err := runAll(ctx, fits, jobs)
	if len(results) == 0 {
		return err
	}
	return errors.Join(err, writeResults(path, results))
}
