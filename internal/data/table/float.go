package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// This file is the fast path, for numbers as programs write them. Calling
// strconv.ParseFloat on every cell would take most of the time of reading.

// powersOfFive are all those below 2⁶³, and powersOfTen all those that a
// float64 holds exactly.
var powersOfFive, powersOfTen = func() (fives [28]uint64, tens [23]float64) {
	fives[0] = 1
	for k := 1; k < len(fives); k++ {
		fives[k] = 5 * fives[k-1]
	}
	for k := range tens {
		tens[k] = math.Pow10(k)
	}
	return fives, tens
}()

// plainNumber reads all of b as numberPrefix does.
func plainNumber(b []byte, mark byte) (float64, bool) {
	v, n := numberPrefix(b, mark)
	return v, n > 0 && n == len(b)
}

// numberPrefix reads the finite number that starts b: a minus, digits with at
// most one mark, and an exponent. A zero mark admits none. It returns the
// correctly rounded value and the bytes it took, which are 0 if there is none.
func numberPrefix(b []byte, mark byte) (v float64, size int) {
	if len(b) == 0 {
		return 0, 0
	}
	// The signs and lengths of real data are unpredictable, so neither costs a branch.
	minus := count(b[0] == '-')
	if len(b) >= 20 {
		// Most numbers have a mark and at most eight digits, which fit one word.
		whole, n := digitWord(b[minus:])
		at := minus + int(n)
		fraction, k := digitWord(b[at+1:])
		size = at + 1 + int(k)
		if b[at] == mark && mark != 0 && n > 0 && n+k <= 8 && b[size]|0x20 != 'e' {
			v = float64(int64(wordValue(whole&(1<<(8*n)-1)|fraction<<(8*n), n+k))) / powersOfTen[k]
			return negateIf(minus, v), size
		}
	}
	mantissa, i := takeDigits(b, minus, 0)
	digits := i - minus
	decimals := 0
	if i < len(b) && b[i] == mark && mark != 0 {
		start := i + 1
		mantissa, i = takeDigits(b, start, mantissa)
		decimals = i - start
		digits += decimals
	}
	if digits == 0 {
		return 0, 0
	}
	if i+1 < len(b) && b[i]|0x20 == 'e' {
		start := i + 1 + count(b[i+1] == '-' || b[i+1] == '+')
		exponent, end := takeDigits(b, start, 0)
		if end-start > 3 {
			return slowNumber(b[:end], mark)
		}
		if end > start {
			decimals += int(exponent) * (2*count(b[i+1] == '-') - 1)
			i = end
		}
	}
	switch {
	case digits > 19 && !fitsWord(b[:i], digits) || uint(decimals) >= uint(len(powersOfFive)):
		return slowNumber(b[:i], mark)
	case digits <= 15 && decimals < len(powersOfTen):
		// Both operands are exact, so the quotient is rounded once.
		v = float64(int64(mantissa)) / powersOfTen[decimals]
	default:
		v = divide(mantissa, decimals)
	}
	return negateIf(minus, v), i
}

// shortNumbers sets cells from the fields that start b, for as long as they are
// numbers that end within 15 bytes and have no exponent. It returns how many it
// set, and the bytes through the stop after the last. Rows of such numbers are
// the commonest, and a loop without calls reads them a third faster.
func shortNumbers(cells []Cell, columns []columnState, b []byte, stops *[256]bool) (n, size int) {
	const longest = 15 // so that both operands of the division are exact
	cells = cells[:len(columns)]
	for n < len(cells) && len(b)-size > longest {
		text := (*[longest + 1]byte)(b[size:])
		minus := count(text[0] == '-')
		end := minus & 1 // the mask spares a check of bounds
		mantissa := 0
		decimals := 0
		for ; end < longest && isDigit(text[end]); end++ {
			mantissa = 10*mantissa + int(text[end]-'0')
		}
		if end == minus || end == longest {
			break
		}
		mark := text[end]
		if mark == columns[n].Decimal && mark != 0 && !stops[mark] {
			start := end + 1
			for end = start; end < longest && isDigit(text[end]); end++ {
				mantissa = 10*mantissa + int(text[end]-'0')
			}
			decimals = end - start
		}
		if !stops[text[end]] {
			break
		}
		c := &cells[n]
		c.Text = text[:end]
		c.Value = negateIf(minus, float64(mantissa)/powersOfTen[decimals])
		c.Kind = Number
		n++
		size += end + 1
		if isLineEnd(text[end]) {
			break
		}
	}
	return n, size
}

// negateIf returns -v if minus is 1, without a branch. v must not be negative.
func negateIf(minus int, v float64) float64 {
	return math.Float64frombits(math.Float64bits(v) | uint64(minus)<<63)
}

// takeDigits appends the digits at b[i] to those of m, modulo 2⁶⁴, and returns
// where they end.
func takeDigits(b []byte, i int, m uint64) (uint64, int) {
	for i+8 <= len(b) {
		w, n := digitWord(b[i:])
		m = m*(powersOfFive[n]<<n) + wordValue(w, n)
		i += int(n)
		if n < 8 {
			return m, i
		}
	}
	for ; i < len(b) && isDigit(b[i]); i++ {
		m = m*10 + uint64(b[i]-'0')
	}
	return m, i
}

// digitWord returns the first eight bytes of b as a word in which each digit is
// its own value, and how many digits it starts with.
func digitWord(b []byte) (w uint64, n uint) {
	const ones = 0x0101010101010101
	w = binary.LittleEndian.Uint64(b) ^ '0'*ones
	others := (w + (0x80-10)*ones | w) & (0x80 * ones) // the top bit of each byte above 9
	return w, uint(bits.TrailingZeros64(others)) / 8
}

// wordValue returns the number that the first n digits of w spell. It drops the
// rest, and adds up pairs, fours and eights.
func wordValue(w uint64, n uint) uint64 {
	w <<= 64 - 8*n
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return (w*10000 + w>>32) & 0xffffffff
}

// fitsWord reports whether at most 19 of a number's digits follow its leading zeros.
func fitsWord(b []byte, digits int) bool {
	for _, c := range b {
		if c > '0' {
			break
		}
		digits -= count(c == '0')
	}
	return digits <= 19
}

// divide returns m/10ᵏ, correctly rounded. It takes a quotient of at least 62
// bits by 5ᵏ, whose last bit also records any remainder, and lets the
// conversion round that.
func divide(m uint64, k int) float64 {
	if m == 0 {
		return 0
	}
	up := bits.LeadingZeros64(m)
	down := bits.LeadingZeros64(powersOfFive[k])
	m <<= up
	q, remainder := bits.Div64(m>>2, m<<62, powersOfFive[k]<<down)
	q |= uint64(count(remainder != 0))
	return float64(int64(q)) * math.Float64frombits(uint64(1023+down-up-62-k)<<52)
}

// slowNumber reads a number that is very long, large or small.
func slowNumber(b []byte, mark byte) (float64, int) {
	if mark == ',' {
		b = bytes.Replace(b, []byte(","), []byte("."), 1)
	}
	v, err := strconv.ParseFloat(string(b), 64)
	if err != nil {
		return 0, 0
	}
	return v, len(b)
}
