// Package xlsx lets package tabular read Excel workbooks. Import it for that side
// effect alone:
//
//	import _ "github.com/arcgp/arcgp/tabular/xlsx"
//
// It stands apart so that a program that only loads a model does not link a
// spreadsheet library.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words"
)

func init() { table.RegisterWorkbooks(read) }

// A workbook may unpack to allowance bytes plus maxGrowth times its own size, and to no
// more than maxUnpacked. Sheets shrink 4 to 20 times.
const (
	allowance   = 16 << 20
	maxGrowth   = 100
	maxUnpacked = 1 << 30
	inMemory    = 8 << 20 // a larger sheet is unpacked into a temporary file
)

var errStopped = errors.New("no more rows are wanted")

func read(file *io.SectionReader, sheet string, notice func(string)) iter.Seq2[[]table.Cell, error] {
	return func(yield func([]table.Cell, error) bool) {
		err := readSheet(file, sheet, notice, func(cells []table.Cell) bool { return yield(cells, nil) })
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

func readSheet(file *io.SectionReader, sheet string, notice func(string), use func([]table.Cell) bool) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = damaged(p)
		}
	}()
	if err := check(file); err != nil {
		return err
	}
	f, err := excelize.OpenReader(io.NewSectionReader(file, 0, file.Size()), excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: inMemory})
	if err != nil {
		return damaged(err)
	}
	defer f.Close()
	sheet, err = choose(f, sheet, notice)
	if err != nil {
		return err
	}
	return eachRow(f, sheet, use)
}

func damaged(cause any) error {
	return errors.New("the workbook is damaged, cut off or not supported: " + table.Printable(fmt.Sprint(cause), ""))
}

// check refuses an archive that is no workbook, is too large, or has a broken sheet,
// which excelize would end early without a word.
func check(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	isBook := func(part *zip.File) bool {
		return strings.HasPrefix(part.Name, "xl/workbook") && strings.HasSuffix(part.Name, ".xml")
	}
	if err != nil || !slices.ContainsFunc(archive.File, isBook) {
		return errors.New("it is a zip archive, such as an .npz file or a saved model, but no whole .xlsx workbook; export the table as CSV, or unpack it")
	}
	size := 0.0
	for _, part := range archive.File {
		size += float64(part.UncompressedSize64) // package zip holds a part to this
	}
	if limit := float64(min(allowance+maxGrowth*file.Size(), maxUnpacked)); size > limit {
		return fmt.Errorf("the workbook unpacks to %s, and the limit for it is %s; save the sheet as CSV", words.Bytes(size), words.Bytes(limit))
	}
	for _, part := range archive.File {
		if !strings.HasPrefix(part.Name, "xl/worksheets/") || !strings.HasSuffix(part.Name, ".xml") {
			continue
		}
		if err := checkXML(part); err != nil {
			return damaged(err)
		}
	}
	return nil
}

func checkXML(part *zip.File) error {
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	return xml.NewDecoder(r).Decode(new(struct{}))
}

// choose returns the sheet of the given name, or else the first that is not hidden.
func choose(f *excelize.File, name string, notice func(string)) (string, error) {
	sheets := f.GetSheetList()
	if name != "" {
		i := table.Match([]string{name}, sheets)[0]
		if i < 0 {
			return "", fmt.Errorf("no sheet is named %s among %s%s", table.Quote(name), table.List(sheets), table.Suggest(name, sheets))
		}
		return sheets[i], nil
	}
	sheets = slices.DeleteFunc(sheets, func(sheet string) bool {
		visible, err := f.GetSheetVisible(sheet)
		return err != nil || !visible
	})
	if len(sheets) == 0 {
		return "", errors.New("the workbook shows no sheet")
	}
	if len(sheets) > 1 {
		notice(fmt.Sprintf("read the sheet %s, and not %s (--sheet names another)", table.Quote(sheets[0]), table.List(sheets[1:])))
	}
	return sheets[0], nil
}
