package delta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// The keys of a field's metadata.
const (
	physicalNameKey = "delta.columnMapping.physicalName"
	fieldIDKey      = "delta.columnMapping.id"
	generationKey   = "delta.generationExpression"
	invariantKey    = "delta.invariants"
	typeChangesKey  = "delta.typeChanges"
	identityPrefix  = "delta.identity."
	highWaterKey    = identityPrefix + "highWaterMark"
)

// notes is a field's metadata.
type notes map[string]json.RawMessage

func notesOf(f types.Field) notes {
	n := notes{}
	_ = json.Unmarshal([]byte(f.Metadata), &n) // it is an object, or empty
	return n
}

// note returns the zero value for a key that is missing or of another type.
func note[T any](f types.Field, key string) (value T) {
	if f.Metadata != "" {
		_ = json.Unmarshal(notesOf(f)[key], &value)
	}
	return value
}

func (n notes) text() string {
	if len(n) == 0 {
		return ""
	}
	return asJSON(n)
}

// asJSON is for values that have no way to fail.
func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func withNote(f types.Field, key string, value any) types.Field {
	n := notesOf(f)
	n[key] = json.RawMessage(asJSON(value))
	f.Metadata = n.text()
	return f
}

// withoutOwnNotes drops what only the table's readers and writers are to see.
func withoutOwnNotes(schema *types.Struct) *types.Struct {
	return mapFields(schema, func(_ []string, f types.Field) types.Field {
		n := notesOf(f)
		maps.DeleteFunc(n, func(key string, _ json.RawMessage) bool {
			return strings.HasPrefix(key, "delta.") || key == parser.DefaultKey || key == parser.AbsentKey
		})
		f.Metadata = n.text()
		return f
	})
}

func mapFields(schema *types.Struct, replace func(path []string, f types.Field) types.Field) *types.Struct {
	return lake.MapFields(schema, nil, replace).(*types.Struct)
}

func anyField(schema *types.Struct, test func(types.Field) bool) (found bool) {
	mapFields(schema, func(_ []string, f types.Field) types.Field {
		found = found || test(f)
		return f
	})
	return found
}

// columns is a table's schema in its three forms: as the log has it, as users see it, and as files have it.
type columns struct {
	logged, visible, stored *types.Struct
	// mapping is none, name or id.
	mapping     string
	partitionBy []int
}

func readSchema(p *protocol, m *metadata) (*columns, error) {
	t, err := parser.TypeOrJSON(m.Schema)
	logged, isStruct := t.(*types.Struct)
	switch {
	case err != nil:
		return nil, err
	case !isStruct:
		return nil, sparkerr.New("DELTA_SCHEMA_NOT_SET", "The Delta table has no columns.")
	case !strings.EqualFold(m.Format.Provider, "parquet"):
		return nil, sparkerr.Unsupported("a Delta table whose files are in the format %s", m.Format.Provider)
	}
	c := &columns{logged: logged, visible: withoutOwnNotes(logged), mapping: "none"}
	if p.Reader == 2 || slices.Contains(p.ReaderFeatures, "columnMapping") {
		c.mapping = m.mapping()
	}
	if !slices.Contains([]string{"none", "name", "id"}, c.mapping) {
		return nil, sparkerr.Unsupported("the column mapping mode %s", c.mapping)
	}
	c.stored = mapFields(logged, func(_ []string, f types.Field) types.Field {
		stored := types.Field{Name: f.Name, Type: f.Type, Nullable: true}
		if c.mapping != "none" {
			stored.Name, stored.Metadata = note[string](f, physicalNameKey), parquet.FieldID{ID: note[int32](f, fieldIDKey)}.Metadata()
		}
		if stored.Name == "" {
			err = sparkerr.New("DELTA_SCHEMA_NOT_SET", "The column `%s` of the Delta table has no physical name.", f.Name)
		}
		return stored
	})
	for _, name := range m.PartitionColumns {
		c.partitionBy = append(c.partitionBy, lake.IndexOf(logged.Fields, name))
		if slices.Contains(c.partitionBy, -1) {
			return nil, sparkerr.New("DELTA_PARTITION_COLUMN_NOT_FOUND",
				"The partition column `%s` is not one of %q.", name, logged.Names())
		}
	}
	return c, err
}

// graft returns a schema that has grown from an old one, with the old fields' notes.
func graft(old, grown *types.Struct, keys ...string) *types.Struct {
	known := map[string]types.Field{}
	mapFields(old, func(path []string, f types.Field) types.Field {
		known[strings.ToLower(asJSON(path))] = f
		return f
	})
	return mapFields(grown, func(path []string, f types.Field) types.Field {
		before, ok := known[strings.ToLower(asJSON(path))]
		if ok && keys == nil {
			f.Metadata = before.Metadata
		}
		for _, key := range keys {
			if value := notesOf(before)[key]; value != nil {
				f = withNote(f, key, value)
			}
		}
		return f
	})
}

// mapColumns gives each field that lacks them an ID and a physical name. With keepNames, that is the name which files already have.
func mapColumns(schema *types.Struct, m *metadata, keepNames bool) *types.Struct {
	last, _ := strconv.Atoi(m.Properties[maxColumnIDProperty])
	anyField(schema, func(f types.Field) bool {
		last = max(last, note[int](f, fieldIDKey))
		return false
	})
	schema = mapFields(schema, func(_ []string, f types.Field) types.Field {
		if note[string](f, physicalNameKey) != "" {
			return f
		}
		name := "col-" + uuid.NewString()
		if keepNames {
			name = f.Name
		}
		last++
		return withNote(withNote(f, physicalNameKey, name), fieldIDKey, last)
	})
	m.Properties[maxColumnIDProperty] = strconv.Itoa(last)
	return schema
}

// checkSchema refuses what other readers of the table could not take.
func checkSchema(c *columns) (err error) {
	if len(c.logged.Fields) == 0 {
		return sparkerr.New("DELTA_EMPTY_DATA", "A Delta table needs columns.")
	} else if len(c.partitionBy) >= len(c.logged.Fields) {
		return sparkerr.New("DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION", "A table needs a column that it is not partitioned by.")
	}
	for n, i := range c.partitionBy {
		f := c.logged.Fields[i]
		if coerce.IsNested(f.Type) || f.Type == types.Void || f.Type == types.Variant || slices.Contains(c.partitionBy[:n], i) {
			return sparkerr.New("DELTA_INVALID_PARTITION_COLUMN_TYPE",
				"The column `%s` of the type %s cannot be a partition column, or is named twice.", f.Name, types.SQL(f.Type))
		}
	}
	isForeign := func(t types.Type) bool {
		return coerce.IsANSIInterval(t) || t == types.CalendarInterval || coerce.Is[types.Time](t)
	}
	anyField(c.logged, func(f types.Field) bool {
		if coerce.Contains(f.Type, isForeign) {
			err = sparkerr.New("DELTA_UNSUPPORTED_DATA_TYPES",
				"Delta Lake cannot hold the column `%s` of the type %s.", f.Name, types.SQL(f.Type))
		} else if c.mapping == "none" && strings.ContainsAny(f.Name, " ,;{}()\n\t=") {
			err = cmp.Or[error](err, sparkerr.New("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES",
				"The name %q has one of the characters \" ,;{}()\\n\\t=\". Rename the column, or set %s to name.", f.Name, mappingProperty))
		}
		return false
	})
	return err
}
