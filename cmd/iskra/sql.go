package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/tempdir"
	"github.com/iskra-data/iskra/sparkerr"
)

func (o *options) sqlCommand() *cobra.Command {
	script, output := &scriptOptions{options: o, params: map[string]any{}}, ""
	cmd := &cobra.Command{
		Use:   "sql [flags] [--] TEXT",
		Short: "Run SQL statements, split by semicolons, and print each result",
		Example: `  iskra sql "SELECT country, count(*) FROM 'clicks.csv' GROUP BY ALL"` + "\n" +
			`  cat sales.csv | iskra sql -o north.parquet -p shop=north "FROM '-' WHERE shop = :shop"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.untilSignal(cmd, func(ctx context.Context, r *runner) error {
				r.params, r.output = script.sqlParams(), output
				return r.withInput(ctx, cmd.InOrStdin(), args[0], o.engine.Remote != "")
			})
		},
	}
	script.registerParams(cmd.Flags())
	cmd.Flags().FuncP("output", "o", "write the last result to this `file`, in the format that its name shows", func(s string) error {
		output = s
		if formats.ByExtension(s) == nil {
			return errors.New("want a name that shows a format, such as out.parquet or out.csv.gz")
		}
		return nil
	})
	return cmd
}

// withInput runs a script. If that reads the path -, it first copies stdin to a file, since a query may read it more than once.
func (r *runner) withInput(ctx context.Context, stdin io.Reader, script string, onCluster bool) error {
	if pieces, _ := parser.Split(script); !slices.ContainsFunc(pieces, readsInput) {
		return r.runScript(ctx, script)
	} else if onCluster {
		return sparkerr.Unsupported("reading standard input on a cluster")
	}
	dir, err := tempdir.New("input")
	if err != nil {
		return err
	}
	defer func() { _ = dir.Remove() }() // or else a later run does
	// A read of a pipe cannot be interrupted, so it is left behind at a signal.
	var path string
	copied := make(chan error, 1)
	go func() {
		var err error
		path, err = copyInput(stdin, dir.Path)
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err == nil {
		_, err = r.engine.Execute(ctx, &plan.Set{Key: conf.StandardInput.Key, Value: &path})
	}
	if err != nil {
		return err
	}
	return r.runScript(ctx, script)
}

// copyInput returns a file whose name shows the format that its first bytes do.
func copyInput(stdin io.Reader, dir string) (string, error) {
	in, name := bufio.NewReader(stdin), "stdin.csv"
	start, _ := in.Peek(4) // any error comes again
	for prefix, extension := range map[string]string{
		"PAR1": "parquet", "Obj\x01": "avro", "PK\x03\x04": "xlsx", "{": "json", "[": "json", "<?xm": "xml",
	} {
		if strings.HasPrefix(string(start), prefix) {
			name = "stdin." + extension
		}
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, in)
	return file.Name(), errors.Join(err, file.Close())
}

func readsInput(piece parser.Piece) bool {
	outline, err := parser.OutlineStatement(piece.Text)
	return err == nil && slices.ContainsFunc(outline.Marks, func(m parser.Mark) bool {
		read, isRead := m.Table.(*plan.Read)
		table, isTable := m.Table.(*plan.Table)
		return isRead && slices.Contains(read.Paths, "-") || isTable && len(table.Name) == 2 && table.Name[1] == "-"
	})
}

// save writes a statement's result to the output, which changes only if all goes well.
func (r *runner) save(ctx context.Context, rel plan.Relation) error {
	_, err := r.engine.Execute(ctx, &plan.Write{Input: rel, Path: r.output, Mode: plan.Overwrite, Single: true})
	return err
}
