package worker_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

var surroundings = udf.Of1(func(name string) string {
	switch name {
	case "process":
		_, err := os.Stat("environment_test.go")
		return fmt.Sprint(len(os.Args), " ", runtime.GOMAXPROCS(0), " ", os.IsNotExist(err))
	case "folder":
		dir, _ := os.Getwd()
		return dir
	case "exit":
		os.Exit(3)
	}
	return os.Getenv(name)
})

func ask(t *testing.T, s *iskra.Session, name string) (string, error) {
	answers, err := iskra.Collect[string](t.Context(), s.Range(0, 1).Select(surroundings.Call(fn.Lit(name))))
	if err != nil {
		return "", err
	}
	return answers[0], nil
}

func TestWorkersHaveNotTheClientsSurroundings(t *testing.T) {
	t.Setenv("ISKRA_TEST_RATE", "client")
	inWorkers(t, func(t *testing.T, parent *iskra.Session) {
		s, err := parent.NewSession(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		expect := func(name, want string) {
			t.Helper()
			if got, err := ask(t, s, name); got != want || err != nil {
				t.Errorf("%s is %q (error: %v), want %q", name, got, err, want)
			}
		}
		expect("process", "1 1 true")
		expect("ISKRA_TEST_RATE", "")
		for _, value := range []string{"a=1", "b"} {
			if err := s.Set(t.Context(), "spark.executorEnv.ISKRA_TEST_RATE", value); err != nil {
				t.Fatal(err)
			}
			expect("ISKRA_TEST_RATE", value)
		}
	})
}

func TestALocalWorkersFolderGoesWithIt(t *testing.T) {
	// The variable keeps the workers of other tests out.
	s := open(t, iskra.LocalWorkers(), iskra.Setting("spark.executorEnv.TEST", time.Now().String()))
	dir, err := ask(t, s, "folder")
	if home, _ := ask(t, s, "HOME"); err != nil || home == os.Getenv("HOME") {
		t.Fatalf("the worker's home is %s (error: %v)", home, err)
	}
	if _, err := ask(t, s, "exit"); err == nil {
		t.Fatal("the worker did not exit")
	}
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("%s is left (error: %v)", dir, err)
	}
}
