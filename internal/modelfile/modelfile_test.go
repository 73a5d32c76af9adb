package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
)

var weights = []float32{1, -2.5, 3e-30, 4, 5, 6}

func sample(t testing.TB) *Archive {
	t.Helper()
	a := New("dgp")
	Put(a, "layer0/w", weights, 2, 3)
	Put(a, "seeds", []uint64{math.MaxUint64})
	Put(a, "none", []float64(nil), 0, 4)
	if err := a.PutJSON("model", map[string]int{"inputs": 2}); err != nil {
		t.Fatal(err)
	}
	return a
}

func encode(t testing.TB, a *Archive, version int) []byte {
	t.Helper()
	var b bytes.Buffer
	a.version = version
	if err := a.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestRoundTrip(t *testing.T) {
	file := encode(t, sample(t), formatVersion)
	a, err := Read(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if a.Kind() != "dgp" || !a.Has("model") || !a.Has("none") || a.Has("other") {
		t.Errorf("wrong kind or entries: %+v", a)
	}
	if w, err := Get[float32](a, "layer0/w", Any, 3); err != nil || !slices.Equal(w, weights) {
		t.Errorf("weights: %v, %v", w, err)
	}
	if s, err := Get[uint64](a, "seeds"); err != nil || !slices.Equal(s, []uint64{math.MaxUint64}) {
		t.Errorf("seeds: %v, %v", s, err)
	}
	if shape, err := a.Shape("none"); err != nil || !slices.Equal(shape, []int{0, 4}) {
		t.Errorf("shape: %v, %v", shape, err)
	}
	var doc map[string]int
	if err := a.JSON("model", &doc); err != nil || doc["inputs"] != 2 {
		t.Errorf("document: %v, %v", doc, err)
	}
	if !bytes.Equal(encode(t, a, formatVersion), file) {
		t.Error("writing what was read gives other bytes")
	}
}

func TestEveryDamageIsFound(t *testing.T) {
	file := encode(t, sample(t), formatVersion)
	for i := range file {
		if _, err := Read(bytes.NewReader(file[:i])); err == nil {
			t.Errorf("accepted the first %d bytes of %d", i, len(file))
		}
		file[i] ^= 2
		if _, err := Read(bytes.NewReader(file)); err == nil || strings.Contains(err.Error(), "newer") {
			t.Errorf("changing byte %d gave error %v", i, err)
		}
		file[i] ^= 2
	}
}

func TestReadErrors(t *testing.T) {
	file := encode(t, sample(t), formatVersion)
	for want, in := range map[string][]byte{
		"empty":              nil,
		"not an arcgp model": []byte("x,y\n1,2\n"),
		"cut off":            file[:len(file)/2],
		"checksum":           append(slices.Clone(file), '\n'),
		"use a newer arcgp":  encode(t, sample(t), formatVersion+1),
	} {
		_, err := Read(bytes.NewReader(in))
		wantError(t, err, want)
	}
}

func TestGetErrors(t *testing.T) {
	a := sample(t)
	a.entries["huge.npy"] = header[float32]([]int{1 << 30, 1 << 30}).Append(nil)
	Put(a, "nan", []float32{0, float32(math.NaN())})
	for name, want := range map[string]string{
		"absent":   "no entry absent.npy",
		"layer0/w": "shape [2 3]",
		"seeds":    "type <u8, not <f4",
		"huge":     "but 0 bytes",
		"nan":      "element 1 of nan is NaN",
	} {
		_, err := Get[float32](a, name)
		wantError(t, err, want)
	}
	wantError(t, a.Write(io.Discard), "cannot save nan")
}

var errFull = errors.New("disk full")

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	d.room -= len(p)
	if d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestWriteReportsFailure(t *testing.T) {
	a := sample(t)
	Put(a, "large", make([]float64, 1<<14))
	size := len(encode(t, a, formatVersion))
	for _, room := range []int{0, size / 2, size - 1} {
		if err := a.Write(&fullDisk{room}); !errors.Is(err, errFull) {
			t.Errorf("with room for %d bytes of %d: %v", room, size, err)
		}
	}
}

// FuzzRead gives each input a valid checksum, to reach the code behind it.
func FuzzRead(f *testing.F) {
	for _, a := range []*Archive{sample(f), New("checkpoint")} {
		file := encode(f, a, formatVersion)
		f.Add(file[:len(file)-sumDigits])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		sum := sha256.Sum256(body)
		a, err := Read(bytes.NewReader(hex.AppendEncode(slices.Clip(body), sum[:])))
		if err != nil {
			return
		}
		for name := range a.entries {
			if w, err := Get[float32](a, name, Any, Any); err == nil && 4*len(w) > len(body) {
				t.Errorf("%d elements came from %d bytes", len(w), len(body))
			}
		}
	})
}

func TestFileHasTheOldestVersionThatServes(t *testing.T) {
	a := sample(t)
	for version := 1; version <= formatVersion; version++ {
		a.Require(version)
		a.Require(1)
		var file bytes.Buffer
		if err := a.Write(&file); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(file.Bytes(), encode(t, sample(t), version)) {
			t.Errorf("the file is not of version %d", version)
		}
		read, err := Read(&file)
		if err != nil || read.version != version {
			t.Errorf("reading version %d gave %+v, %v", version, read, err)
		}
	}
}
