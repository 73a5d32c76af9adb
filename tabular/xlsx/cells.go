package xlsx

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/arcgp/arcgp/internal/data/table"
)

// Only its format tells a date from a number, and excelize streams cells without their
// formats. So each format is replaced by one that shows its kind, and the sheet is
// read twice side by side: as it is stored, and as it is shown.
var kindNames = map[table.Kind]string{table.Number: "number", table.Date: "date", table.Clock: "clock"}

func eachRow(f *excelize.File, sheet string, use func([]table.Cell) bool) error {
	properties, err := f.GetWorkbookProps()
	if err := cmp.Or(err, showKinds(f)); err != nil {
		return damaged(err)
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	stored, err := f.Rows(sheet)
	if err != nil {
		return damaged(err)
	}
	defer stored.Close()
	shown, err := f.Rows(sheet)
	if err != nil {
		return damaged(err)
	}
	defer shown.Close()

	var cells []table.Cell
	for stored.Next() && shown.Next() {
		values, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		looks, shownErr := shown.Columns()
		if err := cmp.Or(storedErr, shownErr); err != nil {
			return damaged(err)
		}
		cells = cells[:0]
		for j, value := range values {
			look := value
			if j < len(looks) {
				look = looks[j]
			}
			cells = append(cells, cellOf(value, look, from1904))
		}
		if !use(cells) {
			return errStopped
		}
	}
	if err := stored.Error(); err != nil {
		return damaged(err)
	}
	return nil
}

func cellOf(value, look string, from1904 bool) table.Cell {
	const (
		secondsPerDay = 24 * 60 * 60
		lastDay       = 2958465 // 31 December 9999
		unixDay1900   = 25569
		unixDay1904   = 24107
		leapDay1900   = 60 // which Excel counts, though there was none
	)
	if look == "TRUE" || look == "FALSE" {
		return table.Cell{Text: []byte(look)}
	}
	v, err := strconv.ParseFloat(value, 64)
	isNumber := err == nil && !math.IsNaN(v-v)
	if !isNumber || look == value && couldBeCode(value) {
		return table.Cell{Text: []byte(value)}
	}
	seconds := math.Round(v*secondsPerDay*1e3) / 1e3
	switch {
	case v < 0 || v > lastDay:
	case look == kindNames[table.Clock]:
		return table.Cell{Value: seconds, Kind: table.Clock}
	case look != kindNames[table.Date]:
	case from1904:
		return table.Cell{Value: seconds - unixDay1904*secondsPerDay, Kind: table.Date}
	case v < leapDay1900:
		return table.Cell{Value: seconds - (unixDay1900-1)*secondsPerDay, Kind: table.Date}
	default:
		return table.Cell{Value: seconds - unixDay1900*secondsPerDay, Kind: table.Date}
	}
	return table.Cell{Value: v, Kind: table.Number}
}

// couldBeCode reports whether digits that show as they are stored should stay text, as 007
// and 1.10 must. A number never shows a spare zero unless it has a format.
func couldBeCode(digits string) bool {
	if !strings.Contains(digits, ".") {
		return true
	}
	return strings.HasSuffix(digits, "0") && !strings.ContainsAny(digits, "eE")
}

// showKinds makes every number of f show as one of kindNames, unless it has no format.
func showKinds(f *excelize.File) error {
	if f.Styles == nil || f.Styles.CellXfs == nil {
		return nil
	}
	kinds := make([]table.Kind, len(f.Styles.CellXfs.Xf))
	for i := range kinds {
		style, err := f.GetStyle(i)
		if err != nil {
			return err
		}
		kinds[i] = kindOf(style)
	}
	formats := map[table.Kind]*int{}
	for kind, name := range kindNames {
		i, err := f.NewStyle(&excelize.Style{CustomNumFmt: new(strconv.Quote(name))})
		if err != nil {
			return err
		}
		formats[kind] = f.Styles.CellXfs.Xf[i].NumFmtID
	}
	for i, kind := range kinds {
		f.Styles.CellXfs.Xf[i].NumFmtID = formats[kind]
	}
	return nil
}

// kindOf returns what a style shows a number as. ECMA-376, part 1, 18.8.30 lists the
// formats that are built in.
func kindOf(style *excelize.Style) table.Kind {
	id := style.NumFmt
	within := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case style.CustomNumFmt != nil:
		return kindOfCode(*style.CustomNumFmt)
	case within(18, 21) || within(32, 33) || within(45, 47):
		return table.Clock
	case within(14, 22) || within(27, 36) || within(50, 58):
		return table.Date
	}
	return table.Number
}

func kindOfCode(code string) table.Kind {
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return table.Number
	}
	letters := ""
	for _, item := range sections[0].Items {
		if item.TType == nfp.TokenTypeDateTimes || item.TType == nfp.TokenTypeElapsedDateTimes {
			letters += strings.ToLower(item.TValue)
		}
	}
	switch {
	case strings.ContainsAny(letters, "yd"):
		return table.Date
	case strings.ContainsAny(letters, "hs"):
		return table.Clock
	case strings.Contains(letters, "m"):
		return table.Date
	}
	return table.Number
}
