package iskra

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// Load reads files, folders or glob patterns, and works out their format, dialect, header and types.
// To say those yourself, use [Session.Read].
//
// The first action lists the files, and the DataFrame keeps that list until iskra writes to those paths.
// Load again to see what other programs have written.
func (s *Session) Load(paths ...string) DataFrame { return s.Loader().Load(paths...) }

// Loader returns a Reader that works out, like [Session.Load], whatever its format and options leave open.
// It is the way to settle what Load finds ambiguous:
//
//	s.Loader().Option("dateFormat", "d/M/yyyy").Load("sales.csv")
func (s *Session) Loader() Reader { return Reader{session: s, detect: true} }

// Reader reads files with Spark's options and defaults.
type Reader struct {
	session *Session
	format  string
	options map[string]string
	schema  *types.Struct
	detect  bool
	err     error
}

// Read returns a Reader, whose format is Parquet until another is chosen.
func (s *Session) Read() Reader { return Reader{session: s, format: "parquet"} }

// Format chooses the format, such as "csv".
func (r Reader) Format(name string) Reader {
	r.format = formatName(name)
	return r
}

// Option sets one of Spark's options, such as "header", to a string, a bool or a number.
func (r Reader) Option(key string, value any) Reader {
	r.options = withOption(r.options, key, value)
	return r
}

// withOption returns a changed copy. A nil value restores the default.
func withOption(options map[string]string, key string, value any) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, options)
	key = strings.ToLower(key)
	if value == nil {
		delete(changed, key)
	} else {
		changed[key] = fmt.Sprint(value)
	}
	return changed
}

// Schema gives the columns, so that they are not inferred.
func (r Reader) Schema(schema *types.Struct) Reader {
	r.schema, r.err = schema, opaque.CheckType(schema)
	return r
}

// SchemaDDL is [Reader.Schema] for a schema such as "id INT, name STRING".
func (r Reader) SchemaDDL(ddl string) Reader {
	r.schema, r.err = ParseSchema(ddl)
	return r
}

// Load returns the rows of the given files, folders or glob patterns.
// The first action lists the files, and the DataFrame keeps that list.
func (r Reader) Load(paths ...string) DataFrame {
	o := plan.Caller()
	if r.err != nil {
		return r.session.failed(o, r.err)
	}
	if len(paths) == 0 && r.options["path"] == "" && r.format != plan.JDBC {
		return r.session.failed(o, opaque.Misuse("There is no path to read."))
	}
	return DataFrame{r.session, &plan.Read{
		Node: plan.NewNode(o), Format: r.format, Paths: slices.Clone(paths),
		Options: r.options, Schema: r.schema, Detect: r.detect,
	}}
}

// CSV is [Reader.Load] in the format "csv".
func (r Reader) CSV(paths ...string) DataFrame { return r.Format("csv").Load(paths...) }

// JSON is [Reader.Load] in the format "json".
func (r Reader) JSON(paths ...string) DataFrame { return r.Format("json").Load(paths...) }

// Parquet is [Reader.Load] in the format "parquet".
func (r Reader) Parquet(paths ...string) DataFrame { return r.Format("parquet").Load(paths...) }

// formatName keeps the letter case of a class's name, by which a cluster can find a format.
func formatName(name string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return strings.ToLower(name)
}
