//go:build cgo

package e2e_test

import (
	"net"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/sparkerr"
)

// TestCluster runs tests again, with sessions on a cluster.
func TestCluster(t *testing.T) {
	sparktest.Address(t)
	for _, test := range []func(*testing.T){
		TestFrames,
		TestChildSessionHasItsOwnState,
		TestParametersStayValues,
		TestSQLKeepsTheViewsOfItsMoment,
		TestErrorsNameTheLine,
		TestMisuseIsAnError,
		TestWriteModesAndPartitions,
		TestWritesToTables,
		TestExplainNamesTheSteps,
		TestRandomColumnIsTheSameInEachAction,
		TestEveryTypeTravels,
		TestCollectMatchesNamesAndWidens,
		TestCollectLosesNothing,
		TestFromSliceLosesNothing,
		TestArrowTypesIn,
		TestArrowOut,
		TestGoValuesAreOperands,
		TestRangesOfDaysFollowTheZone,
		TestAsOfJoinFindsTheClosestRow,
		TestSubqueriesAreColumns,
		TestStatisticsAndCheckpoints,
		TestCatalogReports,
		TestErrorsHaveSparksParameters,
		TestLoadTakesSomeTypes,
		TestScriptsTakeParameters,
		TestInsertOverwritesADirectory,
		TestVariantsAndTimesInGo,
		TestMalformedXMLIsAnError,
	} {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, test)
	}
}

func onCluster(t *testing.T) bool { return strings.HasPrefix(t.Name(), "TestCluster") }

func engineOptions(t *testing.T) []iskra.Option {
	if !onCluster(t) {
		return []iskra.Option{iskra.Remote("")}
	}
	// Spark merges partitions in the order that they arrive, which shows in the percentiles of NaN and in last digits.
	options := []iskra.Option{iskra.Remote(sparktest.Address(t)), iskra.Setting("spark.sql.leafNodeDefaultParallelism", "1")}
	for key, value := range sparktest.Settings() {
		options = append(options, iskra.Setting(key, value))
	}
	return options
}

func TestOpenFollowsSparkRemote(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	t.Setenv("SPARK_REMOTE", "sc://"+listener.Addr().String())
	_, err = iskra.Open(t.Context())
	wantError(t, err, sparkerr.Cluster, "Cannot reach a Spark Connect server at "+listener.Addr().String())
	wantRows[int64](t, open(t, iskra.Remote("")).Range(0, 1), 0)
}
