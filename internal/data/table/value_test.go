package table

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// cell returns how a cell reads under the given format.
func cell(t *testing.T, text string, f Format) string {
	t.Helper()
	r := NewValueReader([]string{"x"}, Options{Format: f})
	if err := r.Set([]any{text}); err != nil {
		t.Fatal(err)
	}
	return show(r.Reader, 0)
}

func TestValues(t *testing.T) {
	for want, spellings := range map[string][]string{
		"1500":       {"1500", "+1500", "1500.", "1.5e3", "1.5E+03", "1.5D+03", "1,500.0", "1 500", "1'500", "１５００", "'1500", "1,5e3"},
		"-0.5":       {"-.5", "−0.5", "–0.5", "(0.5)", "0.5-", "- 0.5", "-0,5", "-5e-1"},
		"1234567":    {"1,234,567", "1.234.567", "12,34,567", "1\u00a0234\u00a0567,0"},
		"5[R$]":      {"R$ 5", "R$5,00"},
		"-5[$]":      {"-$5", "$-5", "($5.00)", "$ (5)", "-5 $"},
		"12.5[%]":    {"12.5%", "12,5 %"},
		"3[CHF]":     {"CHF 3", "3 CHF"},
		"9.8[m/s2]":  {"9.8 m/s2"},
		"21[°C]":     {"21°C"},
		"<NA>":       {"", " ", "NA", "n/a", "NaN", "-nan", "NULL", `\N`, "#N/A", "?", "<NA>", "NaT"},
		"<52200s>":   {"14:30", "14:30:00", "2:30 PM", "2:30:00pm", "15:30:00+01", "14:30Z"},
		"<1800.25s>": {"00:30:00.25", "12:30:00,25 AM"},
		"<360000s>":  {"100:00:00"},
		"<2024-01-31 00:00:00>": {
			"2024-01-31", "2024/1/31", "2024.01.31", "31/01/2024", "1/31/24", "31.01.2024", "31.01.24", "31-01-2024",
			"31 Jan 2024", "31-Jan-24", "31JAN2024", "January 31st, 2024", "Wed, 31 Jan 2024", "2024-Jan-31",
		},
		"<2024-02-01 00:00:00>": {"2024-02", "Feb 2024", "02/2024", "01.02.2024", "2024-01-31 24:00"},
		"<1970-01-01 00:00:00>": {"1/1/70", "1970Q1", "1970-Q1"},
		"<2024-01-31 13:05:09.5>": {
			"2024-01-31T13:05:09.5Z", "2024-01-31 13:05:09.500000000000", "2024-01-31T14:05:09.5+01:00", "2024-01-31 07:35:09.5-0530",
			"2024-01-31 13:05:09.5+00", "1/31/2024, 1:05:09.5 PM", "2024-01-31 13:05:09.5 +0000 UTC", "2024-01-31 14:05:09.5 CET",
			"31JAN2024:13:05:09.5", "31JAN24:13:05:09.5",
		},
	} {
		for _, text := range spellings {
			if got := cell(t, text, Format{}); got != want {
				t.Errorf("%q reads as %s, want %s", text, got, want)
			}
		}
	}
}

func TestNamedFloatsIgnoreTheDecimalMark(t *testing.T) {
	type metres float64
	src := NewValues("t", []string{"length", "price"}, [][]any{{metres(1.234), "2,5"}})
	got, err := readSource(src, Options{})
	if want := "length,price|1.234,2.5"; err != nil || got.text != want {
		t.Errorf("got %q, %v; want %q", got.text, err, want)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{
		"1.O42", "l.5", "1..5", "1.2.3", "1,2,3", "1,23,4", "12 34", "1.5e", "1e5_0", "1_000", "0x10", "0x1p-2", "--5", "(-5)", "+", "e5",
		"inf", "-Infinity", "1e999", "<5", "5-10", "1/2", "5²", "½", "about 5", "A1", "10.0.0.1", "#DIV/0!", "0,123,456",
		"2024-02-30", "2024-13-01", "31/31/2024", "12:60", "13:00 PM", "2024-01-31 25:00", "2024-01-31x", "May", "Mar 5", "1.2.10",
		"08:00-09:00", "9:30-11", "06:15 +1", "Jan 5 10:20:15", "05-Jan 10:20:15",
	} {
		if got := cell(t, text, Format{}); got != text {
			t.Errorf("%q reads as %s", text, got)
		}
	}
}

func TestNumbersAreRoundedAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := []string{"-0", "9007199254740993", "0.9007199254740993", "18446744073709551617", "0.00000000000000000000001", "4.9e-324",
		"9007199254740992.5", "9007199254740993.001", "4503599627370497.5", "9999999999999999999", "0.000000000000000000000", "1e0001"}
	for range 3000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(24)-12)
		texts = append(texts, strconv.FormatFloat(v, "feg"[random.IntN(3)], random.IntN(22)-1, 64))
	}
	for _, text := range texts {
		want, err := strconv.ParseFloat(text, 64)
		for _, mark := range []string{".", ","} {
			after := "\n12345678901234567890"[:random.IntN(22)] // decides whether digits are taken by the word
			got, size := numberPrefix([]byte(strings.Replace(text, ".", mark, 1)+after), mark[0])
			if err != nil || size != len(text) || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s with the mark %q: got %v, want %v", text, mark, got, want)
			}
		}
		if back, _ := strconv.ParseFloat(string(AppendNumber(nil, want)), 64); back != want {
			t.Fatalf("%v is written as %v", want, back)
		}
	}
}

// Reading numbers while splitting must give what splitting and then reading gives.
func TestNumbersReadWhileSplitting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const alphabet = "0123456789012345678901234567890123456789--..,,,;;  \t\r\ne\x00\xe9"
	for range 20_000 {
		text := make([]byte, 40)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		d, mark := candidates[random.IntN(len(candidates))], ".,\x00"[random.IntN(3)]
		plain, fused := newScanner(text, nil, d), newScanner(text, nil, d)
		fused.columns, fused.cells = slices.Repeat([]columnState{{Style: Style{Decimal: mark}}}, 3), make([]Cell, 3)
		same := func(a, b Cell) bool {
			v, ok := plainNumber(a.Text, mark)
			return sameText(a, b) && (b.Kind == Text || ok && math.Float64bits(v) == math.Float64bits(b.Value))
		}
		if plain.next() != nil || fused.next() != nil || plain.pos != fused.pos || !slices.EqualFunc(plain.cells, fused.cells, same) {
			t.Fatalf("%q with %+v and the mark %q: got %v, want %v", text, d, mark, fused.cells, plain.cells)
		}
	}
}

func FuzzNumber(f *testing.F) {
	f.Add("-0.00012345678901234567e-3,12345678")
	f.Add("9007199254740993.000")
	f.Fuzz(func(t *testing.T, text string) {
		got, size := numberPrefix([]byte(text), '.')
		if want, err := strconv.ParseFloat(text[:size], 64); size > 0 && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Errorf("%s: got %v, want %v, %v", text[:size], got, want, err)
		}
	})
}

func TestWrittenTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"plain": "plain", "a,\"b\"\nc": "a,\"b\"\nc", "a;=1": "a;=1",
		"-1": "-1", "+1": "+1", "-1.5e-3": "-1.5e-3", "-1,5": "-1,5", "-5%": "-5%", "-": "-", "+": "+",
		"=1+1": "'=1+1", "+A1": "'+A1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1", "＝1": "'＝1", `="5"`: `'="5"`,
		"\x1b[2Jx": `\x1b[2Jx`, "\r=1": `\r=1`, "a\u202eb": `a\u202eb`,
	} {
		got, err := csv.NewReader(strings.NewReader(string(AppendText(nil, text)))).Read()
		if err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%q comes back as %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		want, have []string
		at         []int
	}{
		{[]string{"a", "weight_kg", "Größe"}, []string{"GRÖßE", "Weight (kg)", " A "}, []int{2, 1, 0}},
		{[]string{"t", "T"}, []string{"T"}, []int{-1, 0}},
		{[]string{"ab"}, []string{"AB", "Ab"}, []int{-1}},
		{[]string{"x+", "x-"}, []string{"x"}, []int{-1, -1}},
		{[]string{"#"}, []string{"%"}, []int{-1}},
	} {
		if got := Match(c.want, c.have); !slices.Equal(got, c.at) {
			t.Errorf("Match(%q, %q) = %v, want %v", c.want, c.have, got, c.at)
		}
	}
}

func TestFind(t *testing.T) {
	names := []string{"price", "size, m", "1", "12"}
	if got, err := Find([]string{"PRICE,2", "size, m", "1,2"}, names); err != nil || !slices.Equal(got, []int{0, 1, 1, 2, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err := Find([]string{"prise"}, names)
	wantError(t, err, `no column is named "prise"*did you mean "price"?`)
}

func TestValidate(t *testing.T) {
	for flag, f := range map[string]Format{
		"Format.Delimiter": {Delimiter: "ab"}, "Format.Decimal": {Decimal: "dot"}, "Format.Header": {Header: "1"},
		"Format.Encoding": {Encoding: "klingon"}, "Format.Dates": {Dates: "ydm"}, "Format.Skip": {Skip: -1},
	} {
		wantError(t, f.Validate(), flag)
	}
}
