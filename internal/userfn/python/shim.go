package python

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"os"
)

//go:embed shim/*.py
var shim embed.FS

// InstallShim writes the shim into dir, which is private, and returns the environment variables
// under which a Python process loads it.
func InstallShim(dir string) (env []string, err error) {
	sources, _ := fs.Sub(shim, "shim") // the name is valid
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	path := dir
	if old := os.Getenv("PYTHONPATH"); old != "" {
		path += string(os.PathListSeparator) + old
	}
	// With the second, a column can be made before there is a session.
	return []string{"PYTHONPATH=" + path, "SPARK_CONNECT_MODE_ENABLED=1"}, nil
}

// client is where a function comes from.
type client struct {
	Executable string            `json:"executable"`
	Dir        string            `json:"dir"`
	Path       []string          `json:"path"`
	Env        map[string]string `json:"env"`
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
