//go:build cgo

package server

import (
	"os"
	"os/exec"
	"testing"
)

// TestPySpark has the real client replay cases that were recorded from Spark.
func TestPySpark(t *testing.T) {
	python := os.Getenv("ISKRA_TEST_PYTHON")
	if python == "" && os.Getenv("CI") == "true" {
		t.Fatal("ISKRA_TEST_PYTHON is not set")
	} else if python == "" {
		t.Skip("set ISKRA_TEST_PYTHON to a Python that has PySpark 4.1")
	}
	s, _ := start(t, Options{})
	replay := exec.CommandContext(t.Context(), python, "../../../tools/record.py", s.URL(),
		"--check", "testdata/pyspark.txt", "testdata/catalog.txt", "testdata/frames.txt",
		"../../testkit/e2e/testdata/join.txt", "../../testkit/e2e/testdata/missing.txt", "../../testkit/e2e/testdata/show.txt")
	if output, err := replay.CombinedOutput(); err != nil {
		t.Errorf("%v, where \"Spark\" is this server:\n%s", err, output)
	}
}
