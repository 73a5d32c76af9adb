package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/data/table"
)

// outcome is what inferring a schema and encoding a table gave.
type outcome struct {
	schema  *Schema
	rows    [][]float64 // the inputs and then the targets
	notices string
}

func (o *outcome) notice(s string) { o.notices += s + "\n" }

func source(file string) *table.Source {
	src := table.NewStream("t.csv", strings.NewReader(file), "")
	src.Repeatable = true
	return src
}

func train(t *testing.T, file string, req Request) (*outcome, error) {
	return trainOn(t, source(file), req)
}

func trainOn(t *testing.T, src *table.Source, req Request) (*outcome, error) {
	o := &outcome{}
	req.Notice = o.notice
	found, err := Infer(t.Context(), src, table.Format{}, req)
	if err != nil {
		return o, err
	}
	s := found.Schema
	for _, notice := range found.Notices {
		o.notice(notice)
	}
	// As when a model is saved and loaded.
	saved, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(saved, &o.schema)
	}
	if err != nil || o.schema.Prepare() != nil {
		t.Fatalf("the schema %s does not load: %v", saved, err)
	}
	options := req.Options(table.Format{})
	options.Styles = s.Styles()
	return o, o.encode(t, src, options, Training)
}

func (o *outcome) encode(t *testing.T, src *table.Source, options table.Options, p Purpose) error {
	e, width := o.schema.NewEncoder(p, o.notice), o.schema.Width()
	defer e.Report()
	return src.Scan(t.Context(), options, func(r *table.Reader) (func() error, error) {
		return func() error {
			row := make([]float64, width+len(o.schema.Targets))
			x, ok, err := e.Encode(row[width:])
			x.Expand(row[:width])
			if p == Predicting {
				row = row[:width]
			}
			if ok {
				o.rows = append(o.rows, row)
			}
			return err
		}, e.Bind(r)
	})
}

// columns describes the schema, as in "x:number site:[a b] -> y:number".
func (o *outcome) columns() string {
	var parts []string
	for _, columns := range [][]Column{o.schema.Inputs, o.schema.Targets} {
		for _, c := range columns {
			kind := string(c.Kind) + c.Unit + strings.Repeat("+flag", c.Width()-1)
			if c.Kind == Category {
				kind = fmt.Sprint(c.LevelNames())
			}
			parts = append(parts, o.schema.Name(&c)+":"+kind)
		}
		parts = append(parts, "->")
	}
	return strings.Join(parts[:len(parts)-1], " ")
}

// contains reports whether s holds each of the parts, which "*" separates.
func contains(s, parts string) bool {
	return !slices.ContainsFunc(strings.Split(parts, "*"), func(part string) bool { return !strings.Contains(s, part) })
}

type generator func(i int) string

// cycle repeats the words, which "|" separates.
func cycle(words string) generator {
	list := strings.Split(words, "|")
	return func(i int) string { return list[i%len(list)] }
}

func counting(format string, from int) generator {
	return func(i int) string { return fmt.Sprintf(format, from+i) }
}

func scattered(i int) string { return fmt.Sprint(i * 37 % 101) }
func measured(i int) string  { return fmt.Sprintf("%.2f", math.Sin(float64(i))) }

// except replaces the cell of row at, which is on line at+2.
func (g generator) except(at int, cell string) generator {
	return func(i int) string {
		if i == at {
			return cell
		}
		return g(i)
	}
}

func generate(header string, rows int, columns ...generator) string {
	var b strings.Builder
	b.WriteString(header + "\n")
	for i := range rows {
		for j, g := range columns {
			b.WriteString(strings.Repeat(",", min(j, 1)) + g(i))
		}
		b.WriteString("\n")
	}
	return b.String()
}

func TestInputs(t *testing.T) {
	for _, c := range []struct {
		name         string
		cells        generator
		request      Request
		want, notice string
	}{
		{name: "site", cells: cycle("west|east|north"), want: "[east north west]"},
		{name: "site", cells: cycle("west|east| west|West|west."), want: "[east west west.]", notice: `"West"`},
		{name: "gene", cells: cycle("AA|Aa|aa"), want: "[AA Aa aa]"},
		{name: "pool", cells: cycle("None|small|-"), want: "[- None small]"},
		{name: "pool", cells: cycle("big|small|NA"), want: "[ big small]"},
		{name: "rooms", cells: cycle("2|10|1|11+"), want: "[1 2 10 11+]", notice: "mixes numbers and words"},
		{name: "seat", cells: cycle("1A|1B|2C"), want: "[1A 1B 2C]", notice: "mixes"},
		{name: "zip", cells: cycle("01234|1234.0|99|01234"), request: Request{Categories: []string{"zip"}}, want: "[99 01234]"},
		{name: "when", cells: counting("%d-03-01", 1950), want: "date"},
		{name: "when", cells: cycle("10:30|11:45"), want: "clock"},
		{name: "mass", cells: counting("%d kg", 5), want: "numberkg"},
		{name: "mass_kg", cells: generator(measured).except(7, "5 kg"), want: "numberkg"},
		{name: "price", cells: generator(measured).except(7, "$5"), want: "number$"},
		{name: "dose", cells: cycle("1.5|-|2.5|none"), want: "number+flag", notice: "imputed 30 missing values"},
		{name: "dose", cells: generator(measured).except(7, "9.99e37"), want: "number", notice: `line 9, column 1 ("dose"): "9.99e37" is absurdly far*imputed 1 missing`},
		{name: "claim", cells: cycle("0").except(7, "2500000"), want: "number"},
		{name: "t", cells: counting("%d", 0), want: "number"},
		{name: "day", cells: counting("%d", 1), want: "number"},
		{name: "jahr", cells: counting("%d", 1950), want: "number"},
		{name: "store_id", cells: cycle("4|7|9"), want: "number"},
		{name: "acid", cells: scattered, want: "number"},
		{name: "id", cells: scattered, request: Request{Numbers: []string{"id"}}, want: "number"},

		{name: "", cells: scattered, notice: "left out column 1: taken for a row number"},
		{name: "Unnamed: 0", cells: cycle("0|1|2"), notice: "row number"},
		{name: "PassengerId", cells: generator(scattered).except(3, ""), notice: `left out "PassengerId"`},
		{name: "X", cells: counting("%d", 1), notice: "row number"},
		{name: "Invoice No.", cells: counting("%d", 7001), notice: "row number"},
		{name: "name", cells: counting("n%d", 0), notice: "hardly repeat"},
		{name: "ticket", cells: func(i int) string { return strings.Repeat("A/", i%4/3) + scattered(i) }, notice: "hardly repeat"},
		{name: "blank", cells: cycle("|NA"), notice: "no values"},
		{name: "land", cells: cycle("UK"), notice: "the same word"},
		{name: "junk", cells: cycle("1|x|2"), request: Request{Ignore: []string{"1"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			o, err := train(t, generate(c.name+",x,y", 60, c.cells, measured, measured), c.request)
			if err != nil {
				t.Fatal(err)
			}
			want := "x:number -> y:number"
			if c.want != "" {
				want = c.name + ":" + c.want + " " + want
			}
			if o.columns() != want || !contains(o.notices, c.notice) || c.notice == "" && o.notices != "" {
				t.Errorf("got %s with notices %q; want %s with %q", o.columns(), o.notices, want, c.notice)
			}
		})
	}
}

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		cells        generator
		task         Task
		want, notice string
	}{
		{cells: cycle("yes|no|Yes|no|yes"), want: "[no yes]", notice: `"Yes"`},
		{cells: cycle("+|-"), want: "[+ -]"},
		{cells: cycle("+1|-1"), want: "[-1 +1]", notice: "2 whole numbers*--task"},
		{cells: cycle("10|9|9.0|9|-"), want: "[9 10]", notice: "dropped 12 rows"},
		{cells: cycle("a|b").except(9, "bb"), want: "[a b bb]", notice: `"bb" has only one row`},
		{cells: cycle("1|2"), task: Regression, want: "number"},
		{cells: cycle("0.5|1.5"), want: "number"},
		{cells: cycle("0.5|1.5"), task: Classification, want: "[0.5 1.5]"},
		{cells: cycle("7"), want: "number"},
		{cells: scattered, want: "number"},
		{cells: generator(measured).except(3, "NA"), want: "number", notice: "dropped 1 row*line 5"},
		{cells: generator(measured).except(3, "-1e300"), want: "number", notice: "absurdly*dropped 1 row"},
	} {
		o, err := train(t, generate("x,y", 60, measured, c.cells), Request{Task: c.task})
		if err != nil {
			t.Fatal(err)
		}
		if want := "x:number -> y:" + c.want; o.columns() != want || !contains(o.notices, c.notice) {
			t.Errorf("got %s with notices %q; want %s with %q", o.columns(), o.notices, want, c.notice)
		}
	}
}

func TestUnnamedColumnsOnTheRight(t *testing.T) {
	o, err := train(t, generate("x,y,,", 60, measured, measured, counting("%d", 0), cycle("").except(4, "check this")), Request{})
	if err != nil || o.columns() != "x:number -> y:number" || !contains(o.notices, "column 3*column 4") {
		t.Errorf("got %v, %q", err, o.notices)
	}
}

func TestRefusals(t *testing.T) {
	x := generator(measured)
	for _, c := range []struct {
		x, y    generator
		request Request
		want    string
	}{
		{x: x.except(40, "1.O42"), y: x, want: `t.csv: line 42, column 1 ("x"): "1.O42" is not a number`},
		{x: x.except(0, "oops"), y: x, want: `line 2, column 1`},
		{x: x.except(59, "oops"), y: x, want: `line 61, column 1`},
		{x: x.except(5, "1.4O"), y: x, want: `line 7*"1.4O" is not a plain number`},
		{x: x.except(5, "inf"), y: x, want: `line 7*not a finite number`},
		{x: x.except(5, `"1,5"`), y: x, want: `line 7*Format.Decimal`},
		{x: x.except(5, "2024-01-31"), y: x, want: `line 7*not a number`},
		{x: cycle("0|1").except(5, "l"), y: x, want: `line 7*"l" is not a number`},
		{x: func(i int) string { return cycle("n.d.|n.d.|" + x(i) + "|" + x(i) + "|n.d.")(i) }, y: x, want: `line 2*Format.Missing`},
		{x: counting("%d kg", 1).except(5, "500 g"), y: x, want: `line 7*"500 g" is not in "kg"`},
		{x: counting("%d-01-01", 1950).except(5, "2023-02-29"), y: x, want: `line 7*not a date`},
		{x: counting("01/02/%d", 1950), y: x, want: `line 2*Format.Dates`},
		{x: counting("13/02/%d", 1950).except(5, "02/13/1950"), y: x, want: `line 7*same order`},
		{x: x, y: x.except(5, "oops"), want: `line 7, column 2 ("y")`},
		{x: x, y: cycle("0|1").except(5, "O"), want: `line 7, column 2 ("y")`},
		{x: x, y: cycle("a|b"), request: Request{Task: Regression}, want: `line 2*"a" is not a number`},
		{x: x, y: cycle("a"), want: `the target "y" has only one class`},
		{x: x, y: counting("n%d", 0), want: `hardly repeats*ReadConfig.Targets`},
		{x: x, y: cycle(""), want: `no row has a value for the target "y"`},
		{x: counting("n%d", 0), y: x, want: `no column is left`},
		{x: x, y: x, request: Request{Targets: []string{"z"}}, want: `t.csv: ReadConfig.Targets: no column is named "z" among "x", "y"`},
		{x: x, y: x, request: Request{Targets: []string{"y", "2"}}, want: `named twice`},
		{x: x, y: x, request: Request{Ignore: []string{"x"}, Numbers: []string{"x"}}, want: `more than one of`},
	} {
		if _, err := train(t, generate("x,y", 60, c.x, c.y), c.request); err == nil || !contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestPredictionRows(t *testing.T) {
	const file = "id,site,ok,x,Weight (kg),y\na,east,TRUE,1,5,0.5\nb,west,FALSE,2,5,1.5\nc,west,FALSE,9,5,2.5\nd,north,FALSE,NA,5,0.1\n"
	trained, err := train(t, file, Request{})
	if err != nil {
		t.Fatal(err)
	}
	if want := []float64{0, 1, 0, 0, 2, 5, 0.1}; !slices.Equal(trained.rows[3], want) {
		t.Errorf("the last training row is %v, want %v", trained.rows[3], want)
	}
	const same = "[[1 0 0 1 3 4]]"
	for _, c := range []struct{ file, want, notice string }{
		{"site,ok,x,Weight (kg)\neast,TRUE,3,4\n", same, ""},
		{"weight_kg;X ;other;OK;Site\n4 kg;3,0;?;1;EAST.\n", same, ""},
		{"z,east,true,3,4,9\n", same, "by position"},
		{"z,east,yes,3,4\n", same, "by position"},
		{"east,TRUE,3,4\n", same, "by position"},
		{"z,east,TRUE,3,4\n", same, `taken to lack "y", but might lack "id" instead`},
		{"site,ok,x,Weight (kg)\nisland,maybe,3,4\n", "[[0.25 0.25 0.5 0.25 3 4]]", `"site" has a category unseen*"island"*line 2*"maybe"`},
		{"site,ok,x,Weight (kg)\nNA,,-,1e300\n", "[[0.25 0.25 0.5 0.25 2 1e+300]]", "imputed 3 missing values in 1 row"},
		{"sight,ok,x,Weight (kg)\neast,TRUE,3,4\n", `no column is named "site"`, ""},
		{"sit,ok,x,Weight (kg)\neast,TRUE,3,4\n", `did you mean "sit"?`, ""},
		{"site,ok,x,Weight (kg)\neast,TRUE,3%,4\n", `line 2, column 3 ("x"): "3%" is not a plain number`, ""},
		{"3,4\n", "2 columns that cannot be matched", ""},
	} {
		o := &outcome{schema: trained.schema}
		err := o.encode(t, source(c.file), o.schema.Options(table.Format{}, o.notice), Predicting)
		got := fmt.Sprint(o.rows)
		if err != nil {
			got = err.Error()
		}
		if !contains(got, c.want) || !contains(o.notices, c.notice) {
			t.Errorf("%q: got %s with notices %q; want %s with %q", c.file, got, o.notices, c.want, c.notice)
		}
	}
}

// Without names, three columns could also be the two inputs and the target.
func TestInputsBesideLabelsKeepTheirPlaces(t *testing.T) {
	const inputs = "9.5,1.5,2.5\n8.5,4.5,3.5\n"
	labels := filepath.Join(t.TempDir(), "labels")
	if err := os.WriteFile(labels, []byte("7.5,0.1\n6.5,0.2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	src := table.NewStream("t.csv", strings.NewReader(inputs), labels)
	src.Repeatable = true
	trained, err := trainOn(t, src, Request{Ignore: []string{"1", "4"}})
	if want := "[[1.5 2.5 0.1] [4.5 3.5 0.2]]"; err != nil || fmt.Sprint(trained.rows) != want {
		t.Fatalf("training: got %v, %v; want %s", trained.rows, err, want)
	}
	o := &outcome{schema: trained.schema}
	err = o.encode(t, source(inputs), o.schema.Options(table.Format{}, nil), Predicting)
	if want := "[[1.5 2.5] [4.5 3.5]]"; err != nil || fmt.Sprint(o.rows) != want {
		t.Errorf("predicting: got %v, %v; want %s", o.rows, err, want)
	}
}

// Hourly readings show the order of day and month only after the sample.
func TestLateEvidenceSettlesEarlyDates(t *testing.T) {
	if testing.Short() {
		t.Skip("needs more rows than the sample holds")
	}
	dates := func(i int) string { return fmt.Sprintf("%02d/03/2024", 1+i/100) }
	o, err := train(t, generate("d,y", 1300, dates, measured), Request{})
	if march1 := 1709251200.0; err != nil || o.rows[0][0] != march1 {
		t.Errorf("got %v, %v", o.rows[:min(len(o.rows), 1)], err)
	}
}

func TestManyLevels(t *testing.T) {
	if testing.Short() {
		t.Skip("needs more words than a tally holds")
	}
	// The common words come only after the tally has overflowed.
	const rows = 12_000
	words := func(i int) string {
		if i > 10_000 {
			return cycle("common|usual")(i)
		}
		return fmt.Sprint("w", i)
	}
	o, err := train(t, generate("word,y", rows, words, measured), Request{})
	if err != nil || o.columns() != "word:[common usual] -> y:number" || !contains(o.notices, "the 2 commonest") {
		t.Fatalf("got %v, %q", err, o.notices)
	}
	if rare, usual := o.rows[0][:2], o.rows[rows-1][:2]; !slices.Equal(rare, []float64{0, 0}) || !slices.Equal(usual, []float64{0, 1}) {
		t.Errorf("a rare word is %v and a usual one %v", rare, usual)
	}
	_, err = train(t, generate("y,word", rows, measured, words), Request{})
	if err == nil || !contains(err.Error(), "limit of 1000") {
		t.Errorf("got %v", err)
	}

	tally := tally{limit: 100}
	for i := range rows {
		tally.add([]byte(strings.Repeat("x", 300) + words(i)))
		if len(tally.counts) > tally.limit {
			t.Fatalf("holds %d words", len(tally.counts))
		}
	}
	if top, _ := tally.commonest(); top[0].n < 990 || top[1].n < 990 || len(top[0].word) > 256 {
		t.Errorf("the commonest words are %v", top[:2])
	}
}

func TestPrepareRefusesDamage(t *testing.T) {
	for _, inputs := range []string{
		``, `{"column":5,"kind":"number"}`, `{"column":1,"kind":"number"}`, `{"kind":"colour"}`, `{"kind":"category"}`,
		`{"kind":"number","style":{"decimal":"dot"}}`, `{"kind":"category","levels":[{"share":2}]}`,
	} {
		var s Schema
		err := json.Unmarshal([]byte(`{"columns":["x","y"],"targets":[{"column":1,"kind":"number"}],"inputs":[`+inputs+`]}`), &s)
		if _, bad := errors.AsType[*json.SyntaxError](err); bad {
			t.Fatal(err)
		}
		if err == nil && s.Prepare() == nil {
			t.Errorf("accepted the inputs %s", inputs)
		}
	}
}

// FuzzTraining checks that a table is either refused or encoded to finite numbers.
func FuzzTraining(f *testing.F) {
	f.Add(generate("id,site,x,y", 12, counting("%d", 0), cycle("a|b|NA|1"), cycle("1.5|$2|-"), cycle("0|1")))
	f.Add(generate("d,x,y", 12, counting("%d/02/2024", 5), generator(measured).except(3, "1e308"), measured))
	f.Add("a;b\n1,5;yes\n2,5;no\n")
	f.Add("1 1:2 3:4\n-1 2:1\n")
	f.Fuzz(func(t *testing.T, file string) {
		o, _ := train(t, file, Request{})
		for _, row := range o.rows {
			if slices.ContainsFunc(row, func(v float64) bool { return math.IsNaN(v - v) }) {
				t.Fatalf("encoded %v", row)
			}
		}
	})
}
