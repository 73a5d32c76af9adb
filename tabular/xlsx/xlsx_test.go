package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/arcgp/arcgp/internal/data/table"
)

// scan returns a line for each row, and one for each notice.
func scan(t *testing.T, file []byte, f table.Format) (text string, err error) {
	src := table.NewStream("t.xlsx", bytes.NewReader(file), "")
	defer src.Close()
	options := table.Options{Format: f, Notice: func(s string) { text += s + "\n" }}
	err = src.Scan(t.Context(), options, func(r *table.Reader) (func() error, error) {
		return func() error {
			text += r.Position().String()
			for j, c := range r.Cells {
				text += fmt.Sprintf(" %s=%s", r.Names[j], r.Label(j))
				if c.Kind == table.Clock || c.Kind == table.Number {
					text += fmt.Sprintf("(%v)", c.Value)
				}
			}
			text += "\n"
			return nil
		}, nil
	})
	return text, err
}

func workbook(t *testing.T, from1904 bool) []byte {
	f := excelize.NewFile()
	defer f.Close()
	day := time.Date(2024, 2, 1, 6, 30, 0, 0, time.UTC)
	_, sheetErr := f.NewSheet("Other")
	rounded, styleErr := f.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0 "days"`)})
	err := errors.Join(sheetErr, styleErr,
		f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}),
		f.SetSheetRow("Sheet1", "A1", &[]any{"Trial plots"}),
		f.SetSheetRow("Sheet1", "A3", &[]any{"code", "day", "wait", "ok", "y"}),
		f.SetSheetRow("Sheet1", "A4", &[]any{`a "b"`, day, 26 * time.Hour, true, 0.123456789012345}),
		f.SetSheetRow("Sheet1", "A5", &[]any{"007", day, time.Minute, false}),
		f.SetCellStyle("Sheet1", "E4", "E4", rounded),
		f.SetSheetRow("Other", "A1", &[]any{"x", "y"}),
		f.SetSheetRow("Other", "A2", &[]any{1.234, 5}))
	var file bytes.Buffer
	if err := errors.Join(err, f.Write(&file)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestCellsKeepTheirValues(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		got, err := scan(t, workbook(t, from1904), table.Format{})
		for _, want := range []string{
			`and not "Other"`, `"Trial plots"`,
			`row 4 code=a "b" day=2024-02-01 06:30:00 wait=26:00:00(93600) ok=TRUE y=0.123456789012345(0.123456789012345)` + "\n",
			"row 5 code=007(7) day=2024-02-01 06:30:00 wait=00:01:00(60) ok=FALSE y=\n",
		} {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		}
	}
}

func TestTextKeepsItsTrailingZeros(t *testing.T) {
	f := excelize.NewFile()
	defer f.Close()
	var file bytes.Buffer
	err := errors.Join(
		f.SetSheetRow("Sheet1", "A1", &[]any{"version", "stored", "y"}),
		f.SetSheetRow("Sheet1", "A2", &[]any{"1.10", nil, 1.5}),
		f.SetCellFloat("Sheet1", "B2", 1.1, 2, 64),
		f.Write(&file))
	if err != nil {
		t.Fatal(err)
	}
	got, err := scan(t, file.Bytes(), table.Format{})
	if want := "t.xlsx: row 2 version=1.10(1.1) stored=1.1(1.1) y=1.5(1.5)\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSheetByName(t *testing.T) {
	file := workbook(t, false)
	got, err := scan(t, file, table.Format{Sheet: "other", Decimal: "comma"})
	if want := "t.xlsx: row 2 x=1,234(1.234) y=5(5)\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := scan(t, file, table.Format{Sheet: "Othr"}); err == nil || !strings.Contains(err.Error(), `did you mean "Other"`) {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for want, parts := range map[string]map[string]string{
		"no whole .xlsx": {"a.npy": "x"},
		"unpacks to":     {"xl/workbook.xml": strings.Repeat(" ", 20<<20)},
		"damaged":        {"xl/workbook.xml": "<workbook/>", "xl/worksheets/sheet1.xml": "<worksheet><sheetData><row>"},
	} {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for name, content := range parts {
			w, err := archive.Create(name)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprint(w, content)
		}
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		if _, err := scan(t, file.Bytes(), table.Format{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
