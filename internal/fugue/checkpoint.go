package fugue

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
)

// checkpoint parses PERSIST or one of the CHECKPOINT forms. A LAZY one is skipped if nothing reads it.
func (c *compiler) checkpoint(input *step) *step {
	start, o, lazy := c.pos, c.origin(), c.accept("LAZY")
	var s *step
	if c.accept("PERSIST") || c.accept("WEAK") && c.expect("CHECKPOINT") != "" {
		if at := c.origin(); len(c.arguments()) > 0 {
			c.refuse(at, "parameters of PERSIST, such as a storage level")
		}
		s = c.derive(o, input, func(_ *run, in plan.Unary) (plan.Relation, error) { return in.Input, nil })
		s.cached = true
	} else {
		s = c.fileCheckpoint(o, input)
	}
	s.effect, s.tokens = !lazy, c.tokens[start:c.pos]
	return s
}

func (c *compiler) fileCheckpoint(o plan.Origin, input *step) *step {
	reused := c.accept("DETERMINISTIC")
	if !reused {
		c.accept("STRONG")
	}
	c.expect("CHECKPOINT")
	start, name, mode := c.pos, rand.Text(), plan.ErrorIfExists
	spaced := reused && c.isText(0) && c.text() != ""
	parts := c.prepartition()
	single, options := c.accept("SINGLE"), c.fileOptions()
	if reused {
		name, mode = c.identify(o, &step{inputs: []*step{c.plain(o, input)}, tokens: c.tokens[start:c.pos]}, spaced), plan.Ignore
	}
	// BY makes no folders here, since their names would turn an empty string into null.
	write := plan.Write{Origin: o, Format: "parquet", Path: c.checkpointPath(o, name), Mode: mode, Options: options, Single: single}
	s := &step{origin: o, inputs: parts.reads(input), severs: true}
	s.build = func(r *run) (plan.Relation, error) {
		if !s.effect && s.reads == 0 {
			return input.rel, nil
		} else if !reused {
			r.hold(func(ctx context.Context) error { return r.remove(ctx, write.Path) })
		}
		return r.writeAndRead(write, parts, input)
	}
	return c.add(s)
}

func (c *compiler) yieldFile(o plan.Origin, input *step) *step {
	write := plan.Write{Origin: o, Format: "parquet", Path: c.checkpointPath(o, rand.Text())}
	return c.add(&step{origin: o, inputs: []*step{input}, effect: true, severs: true, build: func(r *run) (plan.Relation, error) {
		return r.writeAndRead(write, partitioning{}, input)
	}})
}

func (c *compiler) checkpointPath(o plan.Origin, name string) string {
	if c.config.CheckpointDir == "" {
		c.fail(o, invalidValue, "This needs a folder for its files. Set the script's CheckpointDir, or pass --checkpoint-dir.")
	}
	return store.Join(c.config.CheckpointDir, name+".parquet")
}

// identify returns a name that changes with the statements and parameters that s is made from.
// What the script does not describe counts only by its name, so that needs a namespace to vouch for it.
func (c *compiler) identify(o plan.Origin, s *step, spaced bool) string {
	hash, numbers := sha256.New(), map[*step]int{s: 0}
	for queue := []*step{s}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if (s.given != "" || s.opaque) && !spaced {
			c.fail(o, invalidValue, `This checkpoint cannot tell whether a frame from outside the script has changed. `+
				`Give it a namespace that changes with that data, as in DETERMINISTIC CHECKPOINT "{{day}}".`)
		}
		fmt.Fprintf(hash, "\n%q", s.given)
		for _, tokens := range [][]token{s.tokens, s.zipped} {
			for _, t := range tokens {
				value, err := json.Marshal(t.value)
				if err != nil {
					value = fmt.Append(nil, t.value)
				}
				fmt.Fprintf(hash, "%q%T%q%q", t.Text, t.value, value, describe(t.value))
			}
		}
		for _, input := range s.inputs {
			if _, ok := numbers[input]; !ok {
				numbers[input], queue = len(numbers), append(queue, input)
			}
			fmt.Fprint(hash, " ", numbers[input])
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// describe tells apart the values that have no fields for JSON to show.
func describe(value any) string {
	if s, ok := value.(fmt.Stringer); ok {
		return fmt.Sprint(s)
	}
	return ""
}

// remove removes a checkpoint's file or folder.
func (r *run) remove(ctx context.Context, path string) error {
	rows, err := r.ask(ctx, &plan.Set{})
	if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, row := range rows {
		settings[fmt.Sprint(row[0])] = fmt.Sprint(row[1])
	}
	files, dir, err := store.For(r.CheckpointDir, settings)
	if err != nil {
		return err
	}
	_, name := store.Split(path)
	entry, err := files.Stat(ctx, store.Join(dir, name))
	entries := []store.Entry{entry}
	if err == nil && entry.Dir {
		entries, err = files.List(ctx, entry.Path, func(store.Entry) bool { return true })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var paths []string
	for _, e := range entries {
		if !e.Dir {
			paths = append(paths, e.Path)
		}
	}
	return files.Remove(ctx, dir, paths)
}
