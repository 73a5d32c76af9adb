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

func TestEachFamilyCanBeDrawnFrom(t *testing.T) {
	for _, f := range All {
		if (f.Geometry == Spherical) != (f.Activation != nil) {
			t.Errorf("%s needs an Activation exactly if it is spherical", f)
		}
		if (f.Spectrum != nil) != (f.Mixture != nil) {
			t.Errorf("%s needs a Mixture exactly if it has a Spectrum", f)
		}
	}
}
