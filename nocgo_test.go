//go:build !cgo

package iskra

import (
	"strings"
	"testing"
)

func TestOpenSaysThatItNeedsCgo(t *testing.T) {
	if _, err := Open(t.Context()); err == nil || !strings.Contains(err.Error(), "CGO_ENABLED=1") {
		t.Errorf("got %v", err)
	}
}
