package python

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

//go:embed shim/*.py shim/iskra_shim/*.py shim/bin
var shim embed.FS

// InstallShim writes the shim into dir, which is private, and returns the environment variables under
// which a Python process loads it, and opens its sessions at url.
func InstallShim(dir, url string) (env []string, err error) {
	files, _ := fs.Sub(shim, "shim") // the name is valid
	// A program converts its local data as the workers do their functions' results.
	values, _ := sources.ReadFile("worker/iskra_values.py")
	err = errors.Join(os.CopyFS(dir, files), os.WriteFile(filepath.Join(dir, "iskra_values.py"), values, 0o600))
	for _, name := range launchers {
		err = errors.Join(err, os.Chmod(filepath.Join(dir, "bin", name), 0o700))
	}
	// With the first, a column can be made before there is a session. A program may change SPARK_REMOTE.
	return []string{"SPARK_CONNECT_MODE_ENABLED=1", "SPARK_REMOTE=" + url, "ISKRA_REMOTE=" + url,
		prepended("PYTHONPATH", dir), prepended("PATH", filepath.Join(dir, "bin"))}, err
}

func prepended(variable, dir string) string {
	if old := os.Getenv(variable); old != "" {
		dir += string(os.PathListSeparator) + old
	}
	return variable + "=" + dir
}

// launchers are Spark's commands that the shim has its own of.
var launchers = []string{"spark-submit", "pyspark"}

// WithLauncher returns a command line in which the shim at dir stands in for spark-submit or pyspark.
func WithLauncher(dir string, args []string) []string {
	if name := filepath.Base(args[0]); slices.Contains(launchers, name) {
		// The folder may be on a file system that runs nothing.
		return append([]string{"/bin/sh", filepath.Join(dir, "bin", name)}, args[1:]...)
	}
	return args
}

// client is where a function comes from.
type client struct {
	Executable string            `json:"executable"`
	Dir        string            `json:"dir"`
	Path       []string          `json:"path"`
	Env        map[string]string `json:"env"`
	// Files is the folder of SparkFiles, if the program has a SparkContext.
	Files string `json:"files"`
	// Broadcasts are the files of those that the function reads.
	Broadcasts []string `json:"broadcasts"`
}

// clientMark comes between a pickle and the JSON that the shim adds to it. JSON cannot hold it.
const clientMark = "\x00iskra client\x00"

// splitClient takes the shim's addition off a pickle, if there is one.
func splitClient(command []byte) ([]byte, *client) {
	c := new(client)
	i := bytes.LastIndex(command, []byte(clientMark))
	if i < 0 || json.Unmarshal(command[i+len(clientMark):], c) != nil {
		return command, nil
	}
	return command[:i], c
}

// environ returns nil for no client, which leaves a worker the server's own environment.
func (c *client) environ() (env []string) {
	if c != nil {
		for name, value := range c.Env {
			env = append(env, name+"="+value)
		}
	}
	return env
}
