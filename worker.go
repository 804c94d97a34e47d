package iskra

import (
	"runtime"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/userfn/worker"
)

// Worker lets the program's Go functions run on a cluster. Call it first in main, or in TestMain.
//
// Each executor starts a copy of the program. There Worker runs the functions and never returns, so
// they see package variables as initialisation left them. Pass other data as a parameter, with
// udf.Bind. In any other process, Worker returns at once.
func Worker() {
	_, file, _, _ := runtime.Caller(1)
	worker.Main(file)
}

// WorkerProgram names a build of this program for the executors to run in its place, as they must
// if their platform is another. It overrides the variable ISKRA_WORKER_PROGRAM.
func WorkerProgram(path string) Option {
	return Option{func(o *engine.Options) { o.WorkerProgram = path }}
}

// LocalWorkers makes the embedded engine run Go functions in worker processes, as a cluster does.
// It is slower, and is meant for tests: a function that cannot work on a cluster fails here too.
// The workers see neither this process's environment nor its working directory; the setting
// spark.executorEnv.NAME gives them a variable, here and on a cluster.
func LocalWorkers() Option { return Setting(conf.LocalWorkers.Key, "true") }
