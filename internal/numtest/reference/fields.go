package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Fields is a JSON object of a case. A key may reach into nested objects with
// slashes. The accessors panic on a key that is absent or of another type.
type Fields map[string]any

func (f Fields) find(key string) (v any, ok bool) {
	head, rest, nested := strings.Cut(key, "/")
	v, ok = f[head]
	if !nested {
		return v, ok
	}
	inner, _ := v.(map[string]any)
	return Fields(inner).find(rest)
}

func field[T any](f Fields, key string) T {
	v, _ := f.find(key)
	typed, ok := v.(T)
	if !ok {
		panic(fmt.Sprintf("reference: field %q is %T, want %T", key, v, typed))
	}
	return typed
}

// Has reports whether key is present.
func (f Fields) Has(key string) bool {
	_, ok := f.find(key)
	return ok
}

// Keys returns the keys in sorted order.
func (f Fields) Keys() []string { return slices.Sorted(maps.Keys(f)) }

// Object returns the nested object at key.
func (f Fields) Object(key string) Fields { return field[map[string]any](f, key) }

// Text returns the string at key.
func (f Fields) Text(key string) string { return field[string](f, key) }

// Bool returns the truth value at key.
func (f Fields) Bool(key string) bool { return field[bool](f, key) }

// Float returns the number at key.
func (f Fields) Float(key string) float64 { return field[float64](f, key) }

// Int returns the whole number at key.
func (f Fields) Int(key string) int { return int(f.Float(key)) }

// Floats returns a new slice with the numbers or arrays at keys, one after
// another, each in row-major order.
func (f Fields) Floats(keys ...string) []float64 {
	var flat []float64
	for _, key := range keys {
		flat = flatten(flat, field[any](f, key))
	}
	return flat
}

func flatten(dst []float64, v any) []float64 {
	switch v := v.(type) {
	case float64:
		return append(dst, v)
	case []any:
		for _, element := range v {
			dst = flatten(dst, element)
		}
		return dst
	}
	panic(fmt.Sprintf("reference: %v is neither a number nor an array", v))
}

// Ints returns the array of whole numbers at key.
func (f Fields) Ints(key string) []int {
	var ints []int
	for _, v := range f.Floats(key) {
		ints = append(ints, int(v))
	}
	return ints
}

// Shape returns the dimensions of the array at key, and nil for a number.
func (f Fields) Shape(key string) []int {
	var shape []int
	list, _ := field[any](f, key).([]any)
	for len(list) > 0 {
		shape = append(shape, len(list))
		list, _ = list[0].([]any)
	}
	return shape
}
