package sparkfiles

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	csvformat "github.com/iskra-data/iskra/internal/format/csv"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Write has Spark save the rows that [Write] would. The path must be absolute.
func Write(ctx context.Context, env table.Env, write *plan.Write, cluster Cluster) error {
	w, o := *write, format.Options{}
	maps.Copy(o, write.Options)
	w.Options = o
	if w.Single {
		kind, err := files.WriteFormat(env, &w, w.Path, o)
		if err != nil {
			return err
		}
		w.Format = kind.Name
	}
	if err := checkClusterWrite(ctx, env, &w, cluster); err != nil {
		return err
	}
	if w.Format == "csv" && o.Get("nullValue") == "" {
		if err := keepNullRows(ctx, env, &w, cluster); err != nil {
			return err
		}
	}
	if !w.Single {
		return cluster.Write(ctx, &w)
	}
	err := writeOneFile(ctx, env, w, cluster)
	var known *sparkerr.Error
	switch {
	case errors.Is(err, fs.ErrExist) && w.Mode == plan.Ignore:
		return nil
	case errors.Is(err, fs.ErrExist):
		return sparkerr.New("PATH_ALREADY_EXISTS",
			"The path %s exists. Only the mode overwrite replaces a file, and no file replaces a folder.", w.Path)
	case err == nil, errors.As(err, &known), ctx.Err() != nil:
		return err
	}
	return sparkerr.New("TASK_WRITE_FAILED", "Cannot write %s: %w.", w.Path, err)
}

// checkClusterWrite refuses what [Write] does. A format that only the cluster has, such as delta, has its own options and checks.
func checkClusterWrite(ctx context.Context, env table.Env, w *plan.Write, cluster Cluster) error {
	i := slices.IndexFunc(formats.All, func(f format.Format) bool { return f.Name == formats.NameOrDefault(env, w.Format) })
	if i < 0 {
		return nil
	}
	if err := formats.CheckOverwrite(w.Options); err != nil && w.Mode == plan.Overwrite {
		return err
	}
	t, err := files.NewTarget(env, w, &formats.All[i], w.Path)
	if err != nil {
		return err
	}
	if t.Mode == plan.Overwrite && !t.Dynamic && !store.IsRemote(w.Path) {
		if err := files.CheckNotPrecious(files.WithoutScheme(w.Path), env.Conf); err != nil {
			return err
		}
	}
	if !t.KeepsLayout || t.Single {
		return nil
	}
	uris, err := List(ctx, cluster, w.Path)
	if err != nil && !errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) {
		return err
	}
	var old []store.Entry
	for _, uri := range uris {
		plain, _ := url.PathUnescape(uri)
		if relative, ok := store.Relative(path.Clean(files.WithoutScheme(w.Path)), files.WithoutScheme(plain)); ok {
			old = append(old, store.Entry{Path: relative, Size: 1})
		}
	}
	return t.CheckLayout(old)
}

// List returns the URIs of the files at or below a path, which is no glob.
func List(ctx context.Context, cluster Cluster, path string) ([]string, error) {
	return cluster.Files(ctx, cluster.Read(&plan.Read{Format: "text", Paths: []string{hadoopGlobEscapes.Replace(path)},
		Options: map[string]string{"recursivefilelookup": "true"}}))
}

// keepNullRows writes "" for a row whose only column is null. Spark would write no line.
func keepNullRows(ctx context.Context, env table.Env, w *plan.Write, cluster Cluster) error {
	schema, err := cluster.Schema(ctx, w.Input)
	if err != nil {
		return err
	}
	data := slices.DeleteFunc(slices.Clone(schema.Fields), func(f types.Field) bool {
		return slices.ContainsFunc(w.PartitionBy, func(name string) bool { return env.Conf.SameName(name, f.Name) })
	})
	if len(data) != 1 || !data[0].Nullable || data[0].Type == types.Binary {
		return nil
	}
	if err := csvformat.CheckTypes(types.StructOf(data...)); err != nil {
		return err
	}
	// to_csv spells a value as the writer does.
	column := build.Column(data[0].Name)
	text := column
	if data[0].Type != types.String {
		spelling := []any{column}
		for _, name := range []string{"dateFormat", "timestampFormat", "timestampNTZFormat", "timeZone"} {
			if value := format.Options(w.Options).Get(name); value != "" {
				spelling = append(spelling, name, value)
			}
		}
		text = build.SQL("to_csv(struct(?), map('quote', ''"+strings.Repeat(", ?", len(spelling)-1)+"))", spelling...)
	}
	w.Input = &plan.WithColumns{Unary: build.Over(w.Input),
		Columns: []*plan.Alias{{Input: build.SQL("if(? IS NULL, '', ?)", column, text), Names: []string{data[0].Name}}}}
	return nil
}

// writeOneFile has one task write a hidden folder, and moves the file out of it. Spark Connect cannot
// rename, so this machine and the cluster must share the folder.
func writeOneFile(ctx context.Context, env table.Env, w plan.Write, cluster Cluster) error {
	if len(w.PartitionBy) > 0 || cmp.Or(format.Options(w.Options).Get("maxRecordsPerFile"), "0") != "0" {
		return sparkerr.New("INVALID_PARAMETER_VALUE", "A single file cannot have partitions or a limit of rows.")
	}
	unshared := sparkerr.Unsupported("SingleFile on a cluster at %s, which is not in a folder that both this machine and the cluster see; "+
		"write a folder with one file in it, with Coalesce(1)", w.Path)
	if !strings.HasPrefix(w.Path, "/") && !strings.HasPrefix(w.Path, "file:") && !filepath.IsAbs(w.Path) {
		return unshared
	}
	files, target, err := store.For(w.Path, env.Conf.Values)
	if err != nil {
		return err
	}
	replace := w.Mode == plan.Overwrite
	if old, err := files.Stat(ctx, target); err == nil && (old.Dir || !replace) {
		return fs.ErrExist
	}
	dir, done, err := files.Stage(ctx, target, false, "")
	if err != nil {
		return err
	}
	defer done()
	marker := filepath.Join(dir, "marker")
	if err := os.WriteFile(marker, []byte{'\n'}, 0o666); err != nil {
		return err
	}
	uri := func(path string) string { return "file:/" + strings.TrimPrefix(filepath.ToSlash(path), "/") }
	if _, err := List(ctx, cluster, uri(marker)); errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) {
		return unshared
	} else if err != nil {
		return err
	}
	out := filepath.Join(dir, "out")
	w.Input, w.Path, w.Mode = &plan.Repartition{Unary: build.Over(w.Input), Count: 1}, uri(out), plan.ErrorIfExists
	w.Options["maxrecordsperfile"] = "0"
	if err := cluster.Write(ctx, &w); err != nil {
		return err
	}
	parts, err := fs.Glob(os.DirFS(out), "part-*")
	if err != nil || len(parts) != 1 {
		// The server sees the folder, but the executors do not.
		return unshared
	}
	return files.Publish(ctx, filepath.Join(out, parts[0]), target, replace)
}
