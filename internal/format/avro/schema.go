// Package avro converts between Avro's records and vectors, with Spark's types.
//
// A library parses schemas, compresses blocks and writes containers. Values are converted here,
// since it would box each one.
package avro

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	lib "github.com/twmb/avro"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

const (
	maxDepth = 200
	// maxTypes bounds a schema whose named types each use the one before twice.
	maxTypes = 100_000
	// catalystType is the property in which Spark notes that an integer is an interval.
	catalystType = "spark.sql.catalyst.type"
)

// Schema is a parsed schema. It may be shared.
type Schema struct {
	parsed *lib.Schema
	root   *node
}

// node is a type, with its references resolved, so that it may contain itself.
type node struct {
	*lib.SchemaNode
	// parts is the fields of a record, the branches of a union, or the item of an array or map.
	parts []*node
	// empty says that a value takes no bytes.
	empty bool
}

// ParseWriters is Parse for the schema in a file. Avro's specification has a reader pass over an invalid
// logical type, and a writer's defaults are never used, so neither may keep a file from being read.
func ParseWriters(text string) (*Schema, error) {
	schema, strict := Parse(text)
	var tree any
	if strict == nil || json.Unmarshal([]byte(text), &tree) != nil {
		return schema, strict
	}
	dropUnused(tree)
	relaxed, _ := json.Marshal(tree)
	return Parse(string(relaxed))
}

// dropUnused removes the defaults, and the logical types of invalid decimals, from a schema as encoding/json gives it.
func dropUnused(tree any) {
	switch t := tree.(type) {
	case []any:
		for _, part := range t {
			dropUnused(part)
		}
	case map[string]any:
		delete(t, "default")
		if t["logicalType"] == "decimal" && !isValidDecimal(t) {
			delete(t, "logicalType")
			delete(t, "precision")
			delete(t, "scale")
		}
		for _, key := range []string{"type", "fields", "items", "values"} {
			dropUnused(t[key])
		}
	}
}

func isValidDecimal(t map[string]any) bool {
	precision, _ := t["precision"].(float64)
	scale, _ := t["scale"].(float64)
	if size, ok := t["size"].(float64); ok && precision > (8*size-1)*math.Log10(2) {
		return false
	}
	return (t["type"] == "bytes" || t["type"] == "fixed") && precision > 0 && scale >= 0 && scale <= precision
}

// Parse reads a schema in JSON.
func Parse(text string) (*Schema, error) {
	// Files exist whose names are not strictly valid.
	parsed, err := lib.Parse(text, lib.WithLaxNames(nil))
	if err != nil {
		return nil, err
	}
	root := parsed.Root()
	n, err := resolve(root, "", map[string]*node{})
	return &Schema{parsed, n}, err
}

func resolve(s *lib.SchemaNode, namespace string, named map[string]*node) (*node, error) {
	n := &node{SchemaNode: s}
	var parts []*lib.SchemaNode
	switch s.Type {
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes":
	case "record", "error", "enum", "fixed":
		full := s.Name
		if dot := strings.LastIndexByte(full, '.'); dot >= 0 {
			s.Namespace, s.Name = full[:dot], full[dot+1:]
		}
		namespace, named[s.Namespace+"."+s.Name] = s.Namespace, n
		if s.Type == "error" {
			s.Type = "record"
		}
		for i := 0; i < len(s.Fields) && s.Type == "record"; i++ {
			parts = append(parts, &s.Fields[i].Type)
		}
	case "array":
		parts = append(parts, s.Items)
	case "map":
		parts = append(parts, s.Values)
	case "union":
		for i := range s.Branches {
			parts = append(parts, &s.Branches[i])
		}
	default:
		n = cmp.Or(named[namespace+"."+s.Type], named[s.Type], named["."+s.Type])
		if n == nil {
			return nil, fmt.Errorf("the type %q is not defined", s.Type)
		}
		return n, nil
	}
	for _, s := range parts {
		part, err := resolve(s, namespace, named)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, part)
	}
	n.empty = s.Type == "null" || s.Type == "fixed" && s.Size == 0 ||
		s.Type == "record" && !slices.ContainsFunc(n.parts, func(part *node) bool { return !part.empty })
	return n, nil
}

// label tells the branches of a union apart.
func (n *node) label() string {
	if n.Type == "record" || n.Type == "enum" || n.Type == "fixed" {
		return n.Name
	}
	return n.Type
}

// members returns the types, other than null, that a value can have.
func (n *node) members() []*node {
	all := n.parts
	if n.Type != "union" {
		all = []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(all), func(part *node) bool { return part.Type == "null" })
}

// widest returns the one type that Spark reads the members of a union as, or nil if it makes a struct of them.
func widest(members []*node) types.Type {
	if len(members) != 2 {
		return nil
	}
	switch min(members[0].Type, members[1].Type) + max(members[0].Type, members[1].Type) {
	case "intlong":
		return types.Long
	case "doublefloat":
		return types.Double
	}
	return nil
}

// leafType returns Spark's type for one that has no parts.
func (n *node) leafType() types.Type {
	switch n.Type + " " + n.LogicalType {
	case "int date":
		return types.Date
	case "long timestamp-millis", "long timestamp-micros":
		return types.Timestamp
	case "long local-timestamp-millis", "long local-timestamp-micros":
		return types.TimestampNTZ
	case "bytes decimal", "fixed decimal":
		if n.Precision > 0 {
			return types.Decimal{Precision: n.Precision, Scale: n.Scale}
		}
	}
	if text, ok := n.Props[catalystType].(string); ok {
		t, _ := parser.Type(text)
		if n.Type == "int" && coerce.Is[types.YearMonthInterval](t) ||
			n.Type == "long" && (coerce.Is[types.DayTimeInterval](t) || t == types.TimestampNTZ) {
			return t
		}
	}
	return plainTypes[n.Type]
}

var plainTypes = map[string]types.Type{"null": types.Void, "boolean": types.Boolean,
	"int": types.Int, "long": types.Long, "float": types.Float,
	"double": types.Double, "string": types.String, "enum": types.String, "bytes": types.Binary, "fixed": types.Binary}

// Mapping is the options that say how Avro's types correspond to Spark's.
type Mapping struct {
	// StableMembers names the members of a union by MemberPrefix and their type, not by their place.
	StableMembers bool
	MemberPrefix  string
	// MaxRecursion is how often a record may occur on a path, or 0 to refuse one that contains itself.
	MaxRecursion int
	// Positional matches fields by their place, not by their name.
	Positional bool
	conf.Names
}

// Columns returns Spark's schema for the records of s.
func (m Mapping) Columns(s *Schema) (*types.Struct, error) {
	if members := s.root.members(); len(members) != 1 || members[0].Type != "record" {
		return nil, errors.New("its values are not records")
	}
	mapper := &typeMapper{Mapping: m, open: map[*node]int{}}
	t := mapper.typeOf(s.root, 0)
	if mapper.err != nil {
		return nil, mapper.err
	}
	return t.(*types.Struct), nil
}

type typeMapper struct {
	Mapping
	// open counts the records on the current path.
	open  map[*node]int
	count int
	err   error
}

// typeOf returns nil for what the limit on recursion leaves out.
func (m *typeMapper) typeOf(n *node, depth int) types.Type {
	m.count++
	if m.err == nil && (depth > maxDepth || m.count > maxTypes) {
		m.err = fmt.Errorf("its schema is nested more than %d deep, or has more than %d types", maxDepth, maxTypes)
	}
	if m.err != nil {
		return nil
	}
	switch n.Type {
	case "record":
		if m.open[n] > 0 && m.MaxRecursion <= 0 {
			m.err = fmt.Errorf("the record %s contains itself. Set the option recursiveFieldMaxDepth to read it to some depth", n.Name)
		}
		if m.open[n] >= max(1, m.MaxRecursion) {
			return nil
		}
		m.open[n]++
		defer func() { m.open[n]-- }()
		return m.structOf(n.parts, depth, func(i int) string { return n.Fields[i].Name })
	case "array", "map":
		switch item := m.typeOf(n.parts[0], depth+1); {
		case item == nil:
			return nil
		case n.Type == "map":
			return types.MapOf(types.String, item)
		default:
			return types.ArrayOf(item)
		}
	case "union":
		return m.unionType(n.members(), depth)
	}
	t := n.leafType()
	if d, ok := t.(types.Decimal); ok && d.Precision > types.MaxPrecision {
		m.err = fmt.Errorf("a decimal has %d digits, and the most is %d", d.Precision, types.MaxPrecision)
	}
	return t
}

func (m *typeMapper) unionType(members []*node, depth int) types.Type {
	switch {
	case len(members) == 1:
		return m.typeOf(members[0], depth)
	case widest(members) != nil:
		return widest(members)
	}
	return m.structOf(members, depth, func(i int) string { return m.memberName(members, i) })
}

func (m Mapping) memberName(members []*node, i int) string {
	if m.StableMembers {
		return m.MemberPrefix + members[i].label()
	}
	return "member" + strconv.Itoa(i)
}

func (m *typeMapper) structOf(parts []*node, depth int, name func(int) string) types.Type {
	s := new(types.Struct)
	for i, part := range parts {
		if t := m.typeOf(part, depth+1); t != nil {
			s.Fields = append(s.Fields, types.Field{Name: name(i), Type: t, Nullable: true})
		}
	}
	return s
}

// fieldFor returns the index of the record's field that stands for the ith of a struct, or -1.
func (m Mapping) fieldFor(record *node, i int, name string) (int, error) {
	found := -1
	for j, f := range record.Fields {
		if m.Positional && j == i || !m.Positional && m.SameName(f.Name, name) {
			if found >= 0 {
				return 0, fmt.Errorf("`%s` matches both `%s` and `%s`. Set spark.sql.caseSensitive to true",
					name, record.Fields[found].Name, f.Name)
			}
			found = j
		}
	}
	return found, nil
}

func (n *node) misfit(name string, t types.Type) error {
	return fmt.Errorf("the column `%s` is %s in Avro, which does not fit %s",
		name, strings.TrimSpace(n.Type+" "+n.LogicalType), types.SQL(t))
}
