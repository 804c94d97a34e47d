package worker

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
)

// variablePrefix starts Spark's settings for the executors' environment variables.
const variablePrefix = "spark.executorEnv."

// folderVariable names the working directory that a local worker removes as it exits, since it may outlive its parent.
const folderVariable = "ISKRA_WORKER_FOLDER"

// Variables returns the environment variables that settings give to workers, as sorted NAME=value.
func Variables(settings map[string]string) (variables []string) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if name, ok := strings.CutPrefix(key, variablePrefix); ok {
			variables = append(variables, name+"="+settings[key])
		}
	}
	return variables
}

// machineVariables say how to run a program here, as an executor's own do there. The last two are for go test.
var machineVariables = []string{"PATH", "TMPDIR", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "GOCOVERDIR", "GORACE"}

// localVariables returns the environment of a local worker. Like an executor's, it has none of the client's settings.
func localVariables(settings map[string]string) []string {
	variables := []string{"GOMAXPROCS=" + cmp.Or(settings["spark.task.cpus"], "1")}
	for _, name := range machineVariables {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return append(variables, Variables(settings)...)
}
