package declarations

import (
	"strings"
	"testing"
)

func viaHelper(f any) Ref { return Declare(f) }

var (
	first, second = Declare("first"), Declare("second")
	third         = viaHelper("third")
	fourth        = viaHelper("fourth")
	inInit        Ref
	inLoop        []Ref
)

func init() {
	inInit = Declare("in init")
	for key := range map[string]bool{"a": true, "b": true} {
		inLoop = append(inLoop, Declare(key))
	}
}

func TestNamesFindTheirDeclarations(t *testing.T) {
	for want, ref := range map[string]Ref{"first": first, "second": second, "third": third, "fourth": fourth, "in init": inInit} {
		name, err := ref.Declaration.Name(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := Find(name).Build(nil); got != want {
			t.Errorf("%s finds %v, want %s", name, got, want)
		}
	}
}

func TestWhatAnotherProcessCannotFindHasNoName(t *testing.T) {
	for _, c := range []struct {
		ref Ref
		why string
	}{{Declare("late"), "after the program had started"},
		{Ref{}, "after the program had started"}, {inLoop[0], "loop"}, {inLoop[1], "loop"}} {
		if name, err := c.ref.Declaration.Name("f"); err == nil || !strings.Contains(err.Error(), c.why) {
			t.Errorf("got %q, %v, want an error about %q", name, err, c.why)
		}
	}
}
