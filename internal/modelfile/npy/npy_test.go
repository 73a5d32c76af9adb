package npy

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

func file(dict string) string {
	return Magic + "\x01\x00" + string([]byte{byte(len(dict)), 0}) + dict
}

var headers = []Header{
	{Kind: 'f', Size: 8},
	{Kind: 'f', Size: 4, Shape: []int{0}},
	{Kind: 'u', Size: 1, Shape: []int{60000, 28, 28}},
	{Kind: 'i', Size: 2, BigEndian: true, Fortran: true, Shape: []int{3, 4}},
}

func TestRoundTrip(t *testing.T) {
	for _, want := range headers {
		b := want.Append(nil)
		if len(b)%alignment != 0 {
			t.Errorf("%+v takes %d bytes, not a multiple of %d", want, len(b), alignment)
		}
		r := bytes.NewReader(append(b, 7))
		got, err := ReadHeader(r)
		if err != nil || !reflect.DeepEqual(got, want) || r.Len() != 1 {
			t.Errorf("got %+v, %v with %d bytes left, want %+v with 1", got, err, r.Len(), want)
		}
	}
}

func TestOtherWriters(t *testing.T) {
	const dict = "{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }\n"
	want := Header{Kind: 'f', Size: 8, Shape: []int{3, 2}}
	for _, in := range []string{
		file(dict),
		file(`{"shape":(3L,2L),"fortran_order":False,"descr":"<f8"}`),
		Magic + "\x02\x00" + string([]byte{byte(len(dict)), 0, 0, 0}) + dict,
	} {
		if got, err := ReadHeader(strings.NewReader(in)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", in, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for in, want := range map[string]string{
		"x1,x2,y\n1,2,3\n":                 "not a .npy file",
		Magic + "\x01\x00\x40\x00{":        "cut off",
		Magic + "\x09\x00":                 "version 9",
		Magic + "\x02\x00\xff\xff\xff\xff": "the limit is",
		file("{}"):                         "malformed",
		file("{'descr': '|O', 'fortran_order': False, 'shape': (3,)}"):                      `"|O" is not supported`,
		file("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (3,)}"):            "records",
		file("{'descr': '<f8', 'fortran_order': False, 'shape': (-3,)}"):                    "impossible shape",
		file("{'descr': '<f8', 'fortran_order': False, 'shape': (2000000000, 2000000000)}"): "impossible shape",
	} {
		if _, err := ReadHeader(strings.NewReader(in)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", in, err, want)
		}
	}
}

func FuzzReadHeader(f *testing.F) {
	for _, h := range headers {
		f.Add(h.Append(nil))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		h, err := ReadHeader(bytes.NewReader(b))
		if err == nil && h.Len()*int64(h.Size) < 0 {
			t.Errorf("the size of %+v overflows", h)
		}
	})
}
