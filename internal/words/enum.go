// Package words holds what messages share: the names and lists of enumerations,
// and sizes.
package words

import (
	"fmt"
	"strings"
)

// Name returns names[v], or says that v is unknown.
func Name[T ~int](v T, names ...string) string {
	if v < 0 || int(v) >= len(names) {
		return fmt.Sprintf("unknown (%d)", int(v))
	}
	return names[v]
}

// OneOf returns "a, b or c".
func OneOf[T any](values []T) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = fmt.Sprint(v)
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
