package parser

import (
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

func (p *parser) createTable(t *plan.CreateTable, external bool) plan.Statement {
	o := t.Origin
	t.Name = p.qualifiedName()
	if p.is(0, "SHALLOW", "DEEP", "CLONE") {
		p.refuse("CLONE")
	} else if p.accept("LIKE") {
		t.Like = p.qualifiedName()
	} else if p.at("(") && !p.isSubquery(0) {
		t.Schema = types.StructOf(parenList(p, func() types.Field { return p.tableColumn(p.name(), &t.Design) })...)
	}
	if p.accept("USING") {
		t.Format = strings.ToLower(strings.Join(p.qualifiedName(), "."))
	}
	for p.tableClause(t) {
	}
	if t.Like != nil && (t.PartitionBy != nil || t.BucketBy != nil || t.ClusterBy != nil) {
		p.fail(o, syntaxError, "A table that is LIKE another takes its partitions and buckets from it.")
	}
	if t.Like == nil && (p.accept("AS") || p.isQuery(0)) {
		t.Input = p.query()
		if t.Schema != nil {
			p.fail(o, "_LEGACY_ERROR_TEMP_0035",
				"A table that is created from a query takes its columns from the query, and cannot list them.")
		}
	}
	if path, ok := t.Options["path"]; ok {
		if t.Location != "" {
			p.fail(o, "_LEGACY_ERROR_TEMP_0032", "A table cannot have both a LOCATION and the option path.")
		}
		t.Location = path
		delete(t.Options, "path")
	}
	if external && t.Location == "" {
		p.refuse("an external table with no LOCATION")
	}
	return t
}

func (p *parser) tableClause(t *plan.CreateTable) bool {
	switch {
	case p.at("OPTIONS"):
		t.Options = p.options("OPTIONS")
	case p.accept("LOCATION"):
		t.Location = p.location()
	case p.accept("PARTITIONED", "BY"):
		t.PartitionBy = parenList(p, func() string {
			name, transform := p.name(), ""
			if p.at("(") {
				name, transform = p.transform(name)
			} else if !p.is(0, ",", ")") {
				if t.Schema == nil {
					t.Schema = types.StructOf()
				}
				t.Schema.Fields = append(t.Schema.Fields, p.tableColumn(name, &t.Design))
			}
			t.Transforms = append(t.Transforms, transform)
			return name
		})
		if strings.Join(t.Transforms, "") == "" {
			t.Transforms = nil
		}
	case p.accept("CLUSTER", "BY"):
		t.ClusterBy = parenList(p, p.name)
	case p.accept("CLUSTERED", "BY"):
		t.BucketBy = parenList(p, p.name)
		if p.accept("SORTED", "BY") {
			t.SortBy = parenList(p, func() string {
				name := p.name()
				p.accept("ASC")
				return name
			})
		}
		p.expect("INTO")
		t.Buckets = p.integer()
		p.expect("BUCKETS")
	case p.is(0, "SKEWED", "ROW", "STORED", "DEFAULT"):
		p.refuse("a %s clause in CREATE TABLE", p.peek(0).key)
	default:
		return p.note(&t.Notes)
	}
	return true
}

// transform parses the arguments of one such as days(time) or bucket(16, id).
func (p *parser) transform(function string) (column, transform string) {
	p.expect("(")
	size := 0
	for more := true; more; more = p.accept(",") {
		if p.peek(0).kind == numberToken {
			size = p.integer()
		} else {
			column = strings.Join(p.qualifiedName(), ".")
		}
	}
	transform = plan.PartitionTransform(function, size)
	if transform == "" || column == "" {
		p.refuse("the partition transform %s with these arguments", function)
	}
	p.expect(")")
	return column, transform
}

// exprText passes an expression, and returns its text.
func (p *parser) exprText() string {
	start := p.peek(0).offset
	p.expr()
	return p.sql[start:p.since(start).End]
}

// generated parses what follows GENERATED.
func (p *parser) generated() plan.Generated {
	g := plan.Generated{Start: 1, Step: 1, TakesValues: p.accept("BY", "DEFAULT")}
	if !g.TakesValues {
		p.expect("ALWAYS")
	}
	p.expect("AS")
	if p.at("(") && !g.TakesValues {
		return plan.Generated{SQL: inParens(p, p.exprText)}
	}
	p.expect("IDENTITY")
	signed := func() int64 {
		if p.accept("-") {
			return -int64(p.integer())
		}
		return int64(p.integer())
	}
	for more := p.accept("("); more; more = !p.accept(")") {
		if p.accept("START", "WITH") {
			g.Start = signed()
		} else {
			p.expect("INCREMENT", "BY")
			g.Step = signed()
		}
	}
	return g
}

// tableColumn notes in a design, if there is one, how the column is generated.
func (p *parser) tableColumn(name string, design *plan.Design) types.Field {
	field := types.Field{Name: name, Nullable: true}
	p.declaredType(&field)
	for {
		switch {
		case p.accept("NOT", "NULL"):
			field.Nullable = false
		case design != nil && p.accept("GENERATED"):
			if design.Generated == nil {
				design.Generated = map[string]plan.Generated{}
			}
			design.Generated[name] = p.generated()
		case p.accept("COMMENT"):
			field.Metadata = WithNote(field.Metadata, "comment", new(p.text()))
		case p.accept("DEFAULT"):
			field.Metadata = WithNote(field.Metadata, DefaultKey, new(p.exprText()))
		case p.is(0, "GENERATED", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "CONSTRAINT"):
			p.refuse("a %s clause on a column", p.peek(0).key)
		default:
			return field
		}
	}
}
