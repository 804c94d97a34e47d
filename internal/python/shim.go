package python

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
)

//go:embed shim/sitecustomize.py
var siteCustomize []byte

//go:embed shim/iskra_shim.py
var shim []byte

//go:embed shim/iskra_eager.py
var eager []byte

// InstallShim writes the shim into dir, which is private, and returns the environment variables
// under which a Python process loads it.
func InstallShim(dir string) (env []string, err error) {
	for name, source := range map[string][]byte{"sitecustomize.py": siteCustomize, "iskra_shim.py": shim, "iskra_eager.py": eager} {
		if err := os.WriteFile(filepath.Join(dir, name), source, 0o600); err != nil {
			return nil, err
		}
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
