package table

import "regexp"

// zones holds the minutes east of UTC for the names in RFC 5322, and for others that
// mean one offset throughout the tz database. IST, BST and their like do not.
var zones = map[string]int{
	"": 0, "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0,
	"est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480, "pdt": -420,
	"akst": -540, "akdt": -480, "west": 60, "cet": 60, "cest": 120, "eet": 120, "eest": 180,
	"wat": 60, "eat": 180, "pkt": 300, "hkt": 480, "jst": 540,
	"awst": 480, "aest": 600, "aedt": 660, "nzdt": 780,
}

var zoned = regexp.MustCompile(`^(.*\d:\d\d.*?) ?([A-Z]{2,5}|\[?[A-Z][a-z]+/[\w/]+\]?)$`)

// UnknownZone says what is wrong with a time that could be read but for the name of
// its zone. For any other text it returns "".
func UnknownZone(text string) string {
	m := zoned.FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	_, whole := readDate([]byte(text))
	_, withoutZone := readDate([]byte(m[1]))
	if whole || !withoutZone {
		return ""
	}
	return "the time zone " + m[2] + " in " + Quote(text) + " has no one offset; write one such as +05:30 in its place, or remove it"
}
