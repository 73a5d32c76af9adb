package family

import "testing"

func TestEachNameHasOneFamily(t *testing.T) {
	for _, f := range All {
		if got, _ := Named(f.Name); got != f {
			t.Errorf("%q names %v", f.Name, got)
		}
	}
	if got, _ := Named("arccos1"); got != ArcCos1 {
		t.Errorf("arccos1 names %v", got)
	}
	for _, name := range []string{"", "arccos3", "rbf+linear"} {
		if got, ok := Named(name); ok {
			t.Errorf("%q names %v", name, got)
		}
	}
}
