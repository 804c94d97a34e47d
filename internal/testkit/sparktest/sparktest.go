// Package sparktest gives tests the cluster that the variable ISKRA_TEST_SPARK names.
package sparktest

import (
	"os"
	"testing"
)

// Address returns the cluster's address. Without one it skips the test, or in CI fails it.
// The cluster must see this machine's files.
func Address(t testing.TB) string {
	t.Helper()
	address := os.Getenv("ISKRA_TEST_SPARK")
	if address == "" && os.Getenv("CI") == "true" {
		t.Fatal("ISKRA_TEST_SPARK is not set")
	} else if address == "" {
		t.Skip("needs a cluster: run tools/local-cluster, and set ISKRA_TEST_SPARK to the address that it prints")
	}
	return address
}

// Settings returns those that make small queries cheap on Spark, and the time zone UTC.
func Settings() map[string]string {
	return map[string]string{
		"spark.sql.session.timeZone":   "UTC",
		"spark.sql.shuffle.partitions": "2",
		"spark.sql.timeType.enabled":   "true",
		"spark.sql.adaptive.enabled":   "false",
		"spark.sql.codegen.wholeStage": "false",
	}
}
