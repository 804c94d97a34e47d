//go:build unix

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// forEachPySpark runs a test for the current version of PySpark, and for each older one that iskra supports.
func forEachPySpark(t *testing.T, test func(t *testing.T, python string)) {
	old := filepath.SplitList(os.Getenv("ISKRA_TEST_OLD_PYTHONS"))
	if len(old) == 0 && os.Getenv("CI") == "true" {
		t.Fatal("ISKRA_TEST_OLD_PYTHONS is not set")
	}
	for _, python := range append([]string{needPython(t)}, old...) {
		version, err := exec.Command(python, "-c", "import pyspark; print(pyspark.__version__, end='')").Output()
		if err != nil {
			t.Fatal(python, err)
		}
		t.Run(string(version), func(t *testing.T) { test(t, python) })
	}
}

func TestExecPrintsWhatClassicSparkDoes(t *testing.T) {
	outside := os.Environ()
	javaHome := os.Getenv("JAVA_HOME")
	programs, err := filepath.Glob("testdata/pyspark/classic/*.txt")
	if err != nil || programs == nil {
		t.Fatal("there are no programs", err)
	}
	args := append([]string{"testdata/pyspark/classic/run.py"}, programs...)
	forEachPySpark(t, func(t *testing.T, python string) {
		java, _ := filepath.Glob(filepath.Join(python, "../../lib/jvm")) // where conda-forge has it
		home := cmp.Or(append(java, javaHome)...)
		if home == "" && os.Getenv("CI") != "true" {
			t.Skip("classic Spark needs JAVA_HOME")
		}
		var log strings.Builder
		spark := exec.CommandContext(t.Context(), python, args...)
		spark.Stderr, spark.Env = &log, slices.Concat(outside, []string{"JAVA_HOME=" + home, "PYSPARK_PYTHON=" + python,
			"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "TZ=UTC", "PYTHONDONTWRITEBYTECODE=1"})
		spark.Env = slices.DeleteFunc(spark.Env, func(v string) bool { return strings.HasPrefix(v, "SPARK_HOME=") })
		want, err := spark.Output()
		if err != nil {
			t.Fatalf("classic Spark: %v\n%s", err, log.String())
		}
		status, got, stderr := runCaptured(t, "", append([]string{"exec", "--threads=2", "--", python}, args...)...)
		wanted, lines := strings.Split(string(want), "\n"), strings.Split(got, "\n")
		if status != 0 || len(lines) != len(wanted) {
			t.Fatalf("status %d after %d of %d lines\n%s", status, len(lines), len(wanted), stderr)
		}
		for i, line := range lines {
			if line != wanted[i] {
				t.Errorf("\niskra: %s\nSpark: %s", line, wanted[i])
			}
		}
	})
}

func TestExecRunsAProjectsTests(t *testing.T) {
	forEachPySpark(t, func(t *testing.T, python string) { runPytest(t, python, "suite") })
}

func TestExecUsesDeltaAndIcebergTables(t *testing.T) {
	forEachPySpark(t, func(t *testing.T, python string) { runPytest(t, python, "lake") })
}

func TestExecUsesDatabasesAndWorkbooks(t *testing.T) {
	forEachPySpark(t, func(t *testing.T, python string) { runPytest(t, python, "sources") })
}

func TestExecStandsInForSparksCommands(t *testing.T) {
	t.Chdir("testdata/pyspark/submit")
	forEachPySpark(t, func(t *testing.T, python string) {
		t.Setenv("PYSPARK_PYTHON", python)
		submit := "spark-submit --master local[3] --properties-file job.conf --files job.conf --py-files lib/units.py " +
			"--conf spark.sql.ansi.enabled=false --driver-java-options -Da=b job.py --day 7"
		const submitted = "job.py local[3] 3 ['--day', '7']\n3000 (None, 'Asia/Tokyo')\n"
		for _, c := range []struct {
			args                  []string
			stdin, stdout, stderr string
		}{
			{args: strings.Fields("/opt/spark/bin/" + submit), stdout: submitted},
			{args: []string{"/bin/sh", "-fc", "cd lib/.. && " + submit}, stdout: submitted},
			{args: []string{"pyspark", "--name", "mine"}, stdin: "sc.appName, spark.range(3).count()\n", stdout: "('mine', 3)\n"},
			{args: []string{"spark-submit", "--class", "Job", "job.jar"}, stderr: "Java"},
			{args: []string{"spark-submit", "--master", "yarn", "--py-files", "lib/units.py", "job.py"}, stderr: "the master yarn"},
		} {
			status, stdout, stderr := runCaptured(t, c.stdin, append([]string{"exec", "--"}, c.args...)...)
			if (status == 0) != (c.stderr == "") || !strings.HasSuffix(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) {
				t.Errorf("%s has status %d:\n%s%s", c.args, status, stdout, stderr)
			}
		}
	})
}

func TestExecRefusesAnOldPySpark(t *testing.T) {
	python, dir := needPython(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pyspark.py"), []byte("__version__ = '3.4.1'"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PYTHONPATH", dir)
	if _, _, stderr := runCaptured(t, "", "exec", python, "-c", "import pyspark"); !strings.Contains(stderr, "needs PySpark 3.5 or later") {
		t.Error(stderr)
	}
}

// A client of iskra serve has no shim, and each version uploads large local data in its own way.
func TestOldClientsOfTheServer(t *testing.T) {
	const program = `import os, pandas
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.remote(os.environ["SPARK_REMOTE"].replace("token=", "authorization=Bearer%20")).getOrCreate()
rows = spark.createDataFrame(pandas.DataFrame({"n": range(300_000)}))
print(type(spark).__module__, rows.agg(F.max(F.pandas_udf(lambda n: n * 2, "long")("n"))).first()[0])`
	forEachPySpark(t, func(t *testing.T, python string) {
		t.Setenv("PYSPARK_PYTHON", python)
		if _, stdout, stderr := runCaptured(t, "", "exec", "--", python, "-E",
			"-c", program); stdout != "pyspark.sql.connect.session 599998\n" {
			t.Error(stdout, stderr)
		}
	})
}
