package table

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	head      = "x,site,y\n"
	body      = "1.5,Köln,-2\n0.25,New York,3\n1200.5,Köln,4\n"
	cleanRows = "|1.5,Köln,-2|0.25,New York,3|1200.5,Köln,4"
	cleanText = "x,site,y" + cleanRows
)

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(head + body) }

func encoded(e encoding.Encoding, s string) string {
	s, err := e.NewEncoder().String(s)
	if err != nil {
		panic(err)
	}
	return s
}

// sameTable lists ways to write one table, with what must be noticed of each.
var sameTable = []struct{ name, file, notice string }{
	{"clean", head + body, ""},
	{"CRLF", replaced("\n", "\r\n"), ""},
	{"CR", replaced("\n", "\r"), ""},
	{"CR CR LF", replaced("\n", "\r\r\n"), ""},
	{"no final line end", strings.TrimSpace(head + body), ""},
	{"DOS end of file", head + body + "\x1a", ""},
	{"semicolons", replaced(",", ";"), ""},
	{"tabs", replaced(",", "\t"), ""},
	{"pipes", replaced(",", "|"), ""},
	{"spaces", replaced(",", " ", "New York", `"New York"`), ""},
	{"aligned", "     x  site       y\n   1.5  Köln      -2\n  0.25  New York   3 \n1200.5  Köln       4\n", ""},
	{"aligned with tabs", "x\t\tsite\t\ty\n1.5\t\tKöln\t\t-2\n0.25\tNew York\t3\n1200.5\tKöln\t\t4\n", ""},
	{"padded", replaced(",", " , "), ""},
	{"padded quotes", replaced(",", ", ", "New York", `"New York" `), ""},
	{"all quoted", `"` + strings.TrimSuffix(replaced(",", `","`, "\n", "\"\n\""), `"`), ""},
	{"decimal commas", replaced(",", ";", ".", ","), ""},
	{"decimal commas and tabs", replaced(",", "\t", ".", ","), ""},
	{"decimal commas and spaces", replaced(",", " ", ".", ",", "New York", `"New York"`), ""},
	{"decimal commas in quotes", replaced("1.5", `"1,5"`, "0.25", `"0,25"`, "1200.5", `"1200,5"`), ""},
	{"thousands commas", replaced("1200.5", `"1,200.5"`), ""},
	{"thousands points", replaced("1200.5", "1.200,5", ",", ";", ".", ","), ""},
	{"thousands spaces", replaced("1200.5", "1\u202f200,5", ",", ";", ".", ","), ""},
	{"thousands apostrophes", replaced("1200.5", "1’200.5", ",", ";"), ""},
	{"accounting", replaced("-2", "(2.00)"), ""},
	{"protected numbers", replaced("0.25", `="0.25"`, "-2", "'-2"), ""},
	{"byte-order mark", "\ufeff" + replaced("x", `"x"`), ""},
	{"UTF-16", encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replaced(",", "\t", "\n", "\r\n")), ""},
	{"UTF-16 big-endian", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), head+body), ""},
	{"UTF-16 unmarked", encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), head+body), ""},
	{"UTF-32", encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), head+body), ""},
	{"Windows-1252", encoded(charmap.Windows1252, head+body), "line 2 is not UTF-8"},
	{"decomposed accents", replaced("ö", "o\u0308"), ""},
	{"invisible characters", replaced("New York", "New\u00a0York\u200b", "Köln", "Köln\x00\x00"), ""},
	{"sep line", "sep=;\r\n" + replaced(",", ";"), ""},
	{"trailing delimiters", replaced("\n", ",,\n"), ""},
	{"trailing delimiter on data only", head + strings.ReplaceAll(body, "\n", ",\n"), ""},
	{"trailing delimiter on header only", "x,site,y,\n" + body, ""},
	{"blank lines at the ends", "\n \n" + head + "\n" + body + ",,\n\n", ""},
	{"invisible last line", head + body + "\u00a0\n", ""},
	{"empty row", replaced("3\n", "3\n,,\n"), "empty row on line 4"},
	{"title", "Sales report\n" + head + body, `line 1 ("Sales report")`},
	{"padded title", "Sales report,,\n,,\n" + head + body, "line 1"},
	{"title with commas", "Sales, by site, in 2024\n\n" + head + body, "line 1"},
	{"title with a lone quote", "Pipes of 5\" and more\n" + head + body, "line 1"},
	{"details", "Exported,2024-01-31,\nRows,3,\nBy,someone,\n\n" + head + body, "lines 1 to 3"},
	{"numeric details", "Gain;2\nRate;100\nOffset;0,5\nChannels;3\n" + replaced(",", ";"), "lines 1 to 4"},
	{"comments", "# made by \"us\n#version 2\n" + head + body, "line 2"},
	{"other comments", "% one\n// two\n" + head + body, ""},
	{"comment among the rows", replaced("3\n", "3\n# checked, twice, \"really\n"), "comment on line 4"},
	{"row put out of use", replaced("3\n", "3\n#9,Köln,9\n"), "comment on line 4"},
	{"comment after the values", replaced(",", " ", "New York", `"New York"`, "-2", "-2 # odd one"), ""},
	{"header in a comment", "# made by us\n# " + head + body, ""},
	{"header after a bare hash", "#" + head + body, ""},
	{"units", head + "m,,kg\n" + body, "line 2"},
	{"units in brackets", head + "[furlong],[-],[stone]\n" + body, "line 2"},
	{"no units", head + "-,-,-\n" + body, "line 2"},
	{"types", head + "<dbl>,<chr>,<int>\n" + body, "line 2"},
	{"group names", "Inputs,,Output\n" + head + body, "line 1"},
	{"repeated group names", "in,in,out\n" + head + body, "line 1"},
	{"merged header cells", "Inputs,,y\nx,site,\n" + body, "skipped line"},
	{"joined files", replaced("3\n", "3\n\ufeff"+head), "repeated header on line 4"},
	{"total", head + body + "Total,,5\n", "totals on line 5"},
	{"total among words", head + body + "1202.25,Total:,5\n", "totals on line 5"},
	{"statistics", head + body + "\nMean,,1.67\nMax,,4\n", "totals on line 6, and 1 more"},
	{"subtotal", replaced("3\n", "3\nSubtotal,,1\n"), "totals on line 4"},
	{"notes", head + body + "\nProvisional figures\nSource: the census, 2020\n", "note below the table on line 6, and 1 more"},
	{"padded note", head + body + "Figures are rounded,,\n", "note below the table on line 5"},
	{"fence", "```csv\n" + head + body + "```\n", ""},
	{"psql", "   x    |   site   | y\n--------+----------+----\n    1.5 | Köln     | -2\n   0.25 | New York |  3\n 1200.5 | Köln     |  4\n(3 rows)\n\n", "line 6"},
	{"sqlcmd", head + "-,----,-\n" + body + "\n(3 rows affected)\n", "line 7"},
	{"Markdown", "| x | site | y |\n|--:|:--|---|\n| 1.5 | Köln | -2 |\n| 0.25 | New York | 3 |\n| 1200.5 | Köln | 4 |\n", ""},
	{"MySQL", "+---+---+---+\n| x | site | y |\n+---+---+---+\n| 1.5 | Köln | -2 |\n| 0.25 | New York | 3 |\n| 1200.5 | Köln | 4 |\n+---+---+---+\n3 rows in set (0.00 sec)\n", "line 8"},
	{"empty margins", ",,,\n,Report,,\n,,,\n,x,site,y\n,1.5,Köln,-2\n,0.25,New York,3\n,1200.5,Köln,4\n,Total,,5\n", "line 2"},
}

func TestWaysToWriteOneTable(t *testing.T) {
	// A margin on the left is a column without name or values.
	margin := strings.NewReplacer("column 1,", "", "|<NA>,", "|")
	for _, c := range sameTable {
		for _, known := range [][]string{nil, {"x", "site", "y"}} {
			t.Run(fmt.Sprint(c.name, known), func(t *testing.T) {
				got, err := read(c.file, Options{Columns: known})
				if err != nil || margin.Replace(got.text) != cleanText {
					t.Errorf("got %q, %v", got.text, err)
				}
				if !strings.Contains(got.notices, c.notice) || c.notice == "" && got.notices != "" {
					t.Errorf("got notices %q, want %q", got.notices, c.notice)
				}
			})
		}
	}
}

var layouts = []struct {
	name, file, want string
	options          Options
}{
	{name: "no header", file: body, want: "no header" + cleanRows},
	{name: "no header, title", file: "Report\n\n" + body, want: "no header" + cleanRows},
	{name: "no header, comment", file: "# from the lab\n1,2\n3,4\n", want: "no header|1,2|3,4"},
	{name: "no header, first cell missing", file: "NA,a,1\n2,b,3\n4,a,5\n", want: "no header|<NA>,a,1|2,b,3|4,a,5"},
	{name: "no header, first row sparse", file: "a,NA\nb,3\nc,5\n", want: "no header|a,<NA>|b,3|c,5"},
	{name: "no header, slip in first row", file: "1.5,O.5,2.5\n2,3,4\n5,6,8\n", want: "no header|1.5,O.5,2.5|2,3,4|5,6,8"},
	{name: "no header, counting", file: "1,2,3\n4,5,6\n7,8,9\n", want: "no header|1,2,3|4,5,6|7,8,9"},
	{name: "no header, zero and one", file: "0,1\n1,0\n1,1\n", want: "no header|0,1|1,0|1,1"},
	{name: "no header, all words", file: "a,u\nb,u\na,v\nb,v\n", want: "no header|a,u|b,u|a,v|b,v"},
	{name: "no header, decimal commas", file: "1,5;2,5\n3,5;4,5\n", want: "no header|1.5,2.5|3.5,4.5"},
	{name: "no header, one row", file: "1.5 2.5", want: "no header|1.5,2.5"},
	{name: "no header, time of day", file: "1 10:30\n2 11:45\n", want: "no header|1,<37800s>|2,<42300s>"},
	{name: "all words", file: "c,d\na,u\nb,u\na,v\n", want: "c,d|a,u|b,u|a,v"},
	{name: "all words, one row", file: "c,d\na,u\n", want: "c,d|a,u"},
	{name: "all words, title", file: "Survey,\nc,d\na,u\nb,u\n", want: "c,d|a,u|b,u"},
	{name: "one row, values missing", file: "x,y\nNA,NA\n", want: "x,y|<NA>,<NA>"},
	{name: "first row all missing", file: "x,y\nNA,NA\n1,2\n3,4\n", want: "x,y|<NA>,<NA>|1,2|3,4"},
	{name: "first row all errors", file: "x,y\n#REF!,#REF!\n1,2\n3,4\n", want: "x,y|#REF!,#REF!|1,2|3,4"},
	{name: "slip in the only number", file: "id,y\nab,oops\ncd,2\nef,3\n", want: "id,y|ab,oops|cd,2|ef,3"},
	{name: "slip in one column", file: "x\noops\n1\n2\nbad\n", want: "x|oops|1|2|bad"},
	{name: "slips in first row", file: "x,y\n1.O,2.O\n1,2\n3,4\n", want: "x,y|1.O,2.O|1,2|3,4"},
	{name: "one column", file: "air speed\n1.5\n\"\"\n2\n", want: "air speed|1.5|<NA>|2"},
	{name: "one column, decimal commas", file: "x\n1,5\n2,25\n", want: "x|1.5|2.25"},
	{name: "one column of times", file: "t\n2024-01-31 10:00\n", want: "t|<2024-01-31 10:00:00>"},
	{name: "one column of words", file: "city\nNew York\nLos Angeles\n", want: "city|New York|Los Angeles"},
	{name: "name that is also a value", file: "x,y\n1,y\n2,n\n3,y\n4,y\n", want: "x,y|1,y|2,n|3,y|4,y"},
	{name: "names like units", file: "m,s,h\n1,2,3\n", want: "m,s,h|1,2,3"},
	{name: "names like missing values", file: "Na,K,None\n1,2,3\n", want: "Na,K,None|1,2,3"},
	{name: "names of a data frame", file: "0,1,2\n0.5,1.5,1\n2.5,0.1,0\n", want: "0,1,2|0.5,1.5,1|2.5,0.1,0"},
	{name: "names and index of a data frame", file: ",0,1\n0,0.5,1.5\n1,2.5,0.1\n", want: "column 1,0,1|0,0.5,1.5|1,2.5,0.1"},
	{name: "numbers and a name", file: "0,1,2,target\n0.5,1.5,1,a\n2.5,0.1,0,a\n", want: "0,1,2,target|0.5,1.5,1,a|2.5,0.1,0,a"},
	{name: "years", file: "land,2019,2020\nA,1.5,2\nB,3,1\n", want: "land,2019,2020|A,1.5,2|B,3,1"},
	{name: "wavelengths", file: "400,402,404,fat\n.1,.3,.2,5\n.2,.2,.1,6\n", want: "400,402,404,fat|0.1,0.3,0.2,5|0.2,0.2,0.1,6"},
	{name: "months", file: "shop,Jan 2024,Feb 2024\nA,1,2\nB,3,4\n", want: "shop,Jan 2024,Feb 2024|A,1,2|B,3,4"},
	{name: "names with digits", file: "1st,2nd,y\n1,2,3\n4,5,7\n", want: "1st,2nd,y|1,2,3|4,5,7"},
	{name: "names twice or absent", file: "a,a,,\" b\n c\"\n1,2,3,4\n", want: "a,a (2),column 3,b c|1,2,3,4"},
	{name: "name with a hash", file: "# of rooms,price\n1,2\n3,4\n", want: "# of rooms,price|1,2|3,4"},
	{name: "name that is a hash", file: "#,x\n1,2\n3,4\n", want: "#,x|1,2|3,4"},
	{name: "name with a percent sign", file: "% fat,kind\n1,a\n3,a\n", want: "% fat,kind|1,a|3,a"},
	{name: "names with commas", file: "a, m;b, kg\n1,5;2\n3;4,5\n", want: "a, m,b, kg|1.5,2|3,4.5"},
	{name: "R row names", file: "\"x\" \"y\"\n\"1\" 0.5 2\n\"2\" 1.5 3\n", want: "column 1,x,y|1,0.5,2|2,1.5,3"},
	{name: "R row names, commas", file: "\"x\",\"y\"\n\"a\",0.5,2\n\"b\",1.5,3\n", want: "column 1,x,y|a,0.5,2|b,1.5,3"},
	{name: "printed data frame", file: "     x  y\n0  0.5  2\n1  1.5  3\n", want: "column 1,x,y|0,0.5,2|1,1.5,3"},
	{name: "numpy.savetxt", file: "# x y\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", want: "x,y|1,2|3,4"},
	{name: "empty last column", file: "x,y\n1,\n2,\n", want: "x,y|1,<NA>|2,<NA>"},
	{name: "empty cells between tabs", file: "a\tb\tc\n1\t\t3\n\t2\t3\n", want: "a,b,c|1,<NA>,3|<NA>,2,3"},
	{name: "empty cells between spaces", file: "a b c\n1  3\n4 5 6\n7 8 \n", want: "a,b,c|1,<NA>,3|4,5,6|7,8,<NA>"},
	{name: "aligned, without a header", file: "  1.0  a  2.0\n  3.0  a  4.0\n", want: "no header|1,a,2|3,a,4"},
	{name: "numbers in words", file: "room\ty\nRoom 5\t3\nRoom 6\t4\n", want: "room,y|Room 5,3|Room 6,4"},
	{name: "semicolons in words", file: "tags,y\na;b;c,1\nd;e;f,2\n", want: "tags,y|a;b;c,1|d;e;f,2"},
	{name: "hashes are values", file: "c,y\n#ff0000,1\n#1001,2\n#N/A,3\n", want: "c,y|#ff0000,1|#1001,2|<NA>,3"},
	{name: "percent signs are values", file: "c,y\n% up,1\n% down,2\n", want: "c,y|% up,1|% down,2"},
	{name: "total is a value", file: "firm,y\nShell,1\nTotal,2\nEni,3\n", want: "firm,y|Shell,1|Total,2|Eni,3"},
	{name: "mean is a value", file: "rule,y\nmode,1\nmean,2\n", want: "rule,y|mode,1|mean,2"},
	{name: "totals without a label", file: "a,b\n1,2\n1,2\n1,2\n1,2\n2,2.5\n6,10.5\n", want: "a,b|1,2|1,2|1,2|1,2|2,2.5"},
	{name: "totals with any label", file: "c,d,a,b\n" + strings.Repeat("u,v,1,2\n", 5) + "All,All,5,10\n", want: "c,d,a,b" + strings.Repeat("|u,v,1,2", 5)},
	{name: "doubling is no total", file: "a,b\n1,1\n65534,65534\n0,0\n0,0\n0,0\n65536,65536\n", want: "a,b|1,1|65534,65534|0,0|0,0|0,0|65536,65536"},
	{name: "last row sparse", file: "id,x,y\na,1,2\nb,3,4\nc,,\n", want: "id,x,y|a,1,2|b,3,4|c,<NA>,<NA>"},
	{name: "quotes", file: "a,y\n\"x \"\"1\"\", z\",1\n\"p\nq\",2\n5\" nail,3\n\"Big\" Joe,4\n\"say \\\"hi\\\" now\",5\n\"c:\\\",6\n", want: "a,y|x \"1\", z,1|p\nq,2|5\" nail,3|\"Big\" Joe,4|say \"hi\" now,5|c:\\,6"},
	{name: "thousands by the other columns", file: "a;b\n1.234;0,5\n", want: "a,b|1234,0.5"},
	{name: "decimals by the other columns", file: "a;b\n1,234;0,5\n", want: "a,b|1.234,0.5"},
	{name: "a mark for each column", file: "a;b\n1,5;0.5\n1,234;1.234\n", want: "a,b|1.5,0.5|1.234,1.234"},
	{name: "thousands between commas", file: "a,b\n\"1,234\",5\n950,6\n", want: "a,b|1234,5|950,6"},
	{name: "day first", file: "d,y\n01/02/2024,1\n13/02/2024,2\n", want: "d,y|<2024-02-01 00:00:00>,1|<2024-02-13 00:00:00>,2"},
	{name: "month first", file: "d,y\n01/02/2024,1\n02/13/2024,2\n", want: "d,y|<2024-01-02 00:00:00>,1|<2024-02-13 00:00:00>,2"},
	{name: "--dates", file: "d,y\n01/02/2024,1\n", want: "d,y|<2024-01-02 00:00:00>,1", options: Options{Format: Format{Dates: "mdy"}}},
	{name: "dates as in training", file: "d,y\n01/02/2024,1\n", want: "d,y|<2024-02-01 00:00:00>,1", options: Options{Styles: map[string]Style{"d": {Order: 'd'}}}},
	{name: "--decimal", file: "a;b\n1,234;5\n", want: "a,b|1.234,5", options: Options{Format: Format{Decimal: "comma"}}},
	{name: "--delimiter", file: "a:b\n1:2\n", want: "a,b|1,2", options: Options{Format: Format{Delimiter: ":"}}},
	{name: "--header yes", file: "5,3\n1,2\n", want: "5,3|1,2", options: Options{Format: Format{Header: "yes"}}},
	{name: "--header no", file: "a,b\nc,d\n", want: "no header|a,b|c,d", options: Options{Format: Format{Header: "no"}}},
	{name: "--skip", file: "\"p,q\n1,2\nx,y\n3,4\n", want: "x,y|3,4", options: Options{Format: Format{Skip: 2}}},
	{name: "--missing", file: "c,y\nNA,-999.0\nEU,n.d.\n", want: "c,y|<NA>,<NA>|EU,<NA>", options: Options{Format: Format{Missing: []string{"-999", "n.d."}}}},
	{name: "--not-missing", file: "c,y\nNA,1\nNULL,2\n,3\n", want: "c,y|NA,1|<NA>,2|<NA>,3", options: Options{Format: Format{NotMissing: []string{"NA", ""}}}},
	{name: "--missing, decimal commas", file: "a;b\n0,5;1.5\n-99,90;99.5\n-99,9;-99.9\n", want: "a,b|0.5,1.5|<NA>,99.5|<NA>,-99.9", options: Options{Format: Format{Missing: []string{"-99,9"}}}},
	{name: "--missing, decomposed", file: "c,y\nungültig,1\n", want: "c,y|<NA>,1", options: Options{Format: Format{Missing: []string{"ungu\u0308ltig"}}}},
	{name: "--delimiter that is a sign", file: "a-b-c\n1--2\n3-4-5\n", want: "a,b,c|1,<NA>,2|3,4,5", options: Options{Format: Format{Delimiter: "-"}}},
	{name: "--encoding", file: encoded(japanese.ShiftJIS, "表,y\n東京,1\n"), want: "表,y|東京,1", options: Options{Format: Format{Encoding: "shift_jis"}}},
	{name: "known names over descriptions", file: "x,y\nheight,weight\n1,2\n3,4\n", want: "x,y|1,2|3,4", options: Options{Mentioned: []string{"y"}}},
}

func TestLayouts(t *testing.T) {
	for _, c := range layouts {
		t.Run(c.name, func(t *testing.T) {
			if got, err := read(c.file, c.options); err != nil || got.text != c.want {
				t.Errorf("got %q, %v\nwant %q\n%s", got.text, err, c.want, got.notices)
			}
		})
	}
}

var faults = []struct{ name, file, want string }{
	{"empty", "", "t.csv: the file is empty"},
	{"only comments", "# nothing\n\n", "t.csv: the file is empty"},
	{"only a header", head, "t.csv has no data rows"},
	{"short row", replaced(",3", ""), `t.csv: line 3, column 3 ("y"): only 2 of 3 fields`},
	{"short first row", replaced(",-2", ""), "line 2, column 3"},
	{"short first row, no header", "1,2\n3,4,5\n6,7,8\n", "line 1, column 3"},
	{"short only row", "a,b,c\n1,2\n", "line 2*3"},
	{"cut off", head + body + "7.5,Kö", "line 5*cut off"},
	{"cut off in a number", head + body + "-", "line 5*cut off"},
	{"cut off in a word", "id,x\nab,1\ncd,2\nef", "line 4*cut off"},
	{"cut off in a quote", head + body + `7.5,"Kö`, `line 5, column 2 ("site")*never closed`},
	{"quote never closed", replaced("New York", `"New York`, ",Köln,4", `,"Köln",4`), "line 3, column 2*never closed"},
	{"quote never closed in the header", "a,\"b\n1,2\n", "line 1, column 2*never closed"},
	{"long row", replaced("New York", "York, PA"), "line 3, column 4: 4 fields where the table has 3"},
	{"long row between blanks", "a b\n" + strings.Repeat("1 2\n", 9) + `3 4 "" 5`, "line 11, column 3: 4 fields"},
	{"bare decimal commas", "x,y\n1,5,2,5\n3,5,4,5\n", "line 2*4 fields*2 names"},
	{"one bare decimal comma", "id,y\n1,2,5\n2,4,5\n", "line 2*3 fields*2 names"},
	{"line after a quoted break", "a,y\n\"p\r\nq\",1\r\nr,2\r\n5\r\ns,3", "line 5"},
	{"comma or thousands", "a;b\n1,234;5\n", `line 2, column 1 ("a")*1234 with Format.Decimal point*1.234 with Format.Decimal comma`},
	{"point or thousands", "a;b\n1.234;5\n950;6\n12.500;7\n", "line 2, column 1*Format.Decimal"},
	{"points between semicolons", "km;price\n231.258;9.215\n224.021;19.495\n", "line 2, column 1*ambiguous*Format.Decimal"},
	{"a comma by mistake", "a,b\n0.5,1\n2.25,2\n\"1,234\",3\n", "line 4, column 1*ambiguous"},
	{"day or month", "d,y\n01/02/2024,1\n", `line 2, column 1 ("d")*"01/02/2024"*Format.Dates`},
	{"lines in quotes", "\"x,y\"\n\"1.5,2\"\n", "line 1: the whole line"},
	{"workbook", "PK\x03\x04\x14\x00", "t.csv: it is a zip archive"},
	{"JSON", `[{"x": 1, "y": 2}]`, "JSON"},
	{"web page", "<!DOCTYPE html><html>", "HTML"},
	{"binary", "\x7fELF\x02\x01\x03\x04\x05\x10\x11", "not text"},
}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		t.Run(c.name, func(t *testing.T) {
			got, err := read(c.file, Options{})
			wantError(t, err, c.want)
			if t.Failed() {
				t.Log(got)
			}
		})
	}
}

// Records of every kind must survive being cut by the end of the buffer.
func TestLongFile(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a megabyte")
	}
	var file, want strings.Builder
	file.WriteString("n;word;late\r\n")
	want.WriteString("n,word,late")
	const rows = 30_000
	for i := range rows {
		word, late := fmt.Sprintf("a\"%s;\r\nb", strings.Repeat("é", i%7)), "1"
		if i > rows/2 {
			late = "1,25" // the sample says nothing of the decimal mark
		}
		fmt.Fprintf(&file, "%d;\"%s\";%s\r\n", i, strings.ReplaceAll(word, `"`, `""`), late)
		fmt.Fprintf(&want, "|%d,%s,%s", i, word, strings.ReplaceAll(late, ",", "."))
	}
	for name, r := range map[string]io.Reader{
		"whole":  strings.NewReader(file.String() + "Total;;5\r\n"),
		"halves": iotest.HalfReader(strings.NewReader(file.String())),
		"gzip":   strings.NewReader(gzipped(t, strings.NewReader(file.String()))),
	} {
		if got, err := readSource(NewStream("t.csv", r, ""), Options{}); err != nil || got.text != want.String() {
			t.Errorf("%s: got %d bytes, %v; want %d", name, len(got.text), err, want.Len())
		}
	}
	_, err := read(file.String()+"7", Options{})
	wantError(t, err, fmt.Sprintf("line %d,", 2*rows+2))
}

func FuzzText(f *testing.F) {
	for _, c := range sameTable {
		f.Add([]byte(c.file))
	}
	for _, c := range layouts {
		f.Add([]byte(c.file))
	}
	for _, c := range faults {
		f.Add([]byte(c.file))
	}
	f.Add([]byte("+1 1:0.5 3:2 # note\n-1 qid:4 2:1e-3\n"))
	f.Fuzz(checkAnyFile)
}
