package parser

import (
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

func (p *parser) alterTable(o plan.Origin) plan.Statement {
	alter := &plan.AlterTable{Origin: o, Name: p.qualifiedName()}
	switch {
	case p.accept("RECOVER", "PARTITIONS"):
		return &plan.Refresh{Origin: o, Name: alter.Name, Partitions: true}
	case p.accept("RENAME", "TO"):
		alter.RenameTo = p.qualifiedName()
	case p.accept("ADD", "COLUMN"), p.accept("ADD", "COLUMNS"):
		if p.at("(") {
			alter.AddColumns = parenList(p, p.addedColumn)
		} else {
			alter.AddColumns = list(p, p.addedColumn)
		}
	case p.noteChanges(&alter.NoteChanges, "TBLPROPERTIES"):
	case p.accept("CLUSTER", "BY", "NONE"):
		alter.ClusterBy = []string{}
	case p.accept("CLUSTER", "BY"):
		alter.ClusterBy = parenList(p, p.name)
	case p.at("PARTITION"):
		alter.Move, alter.Partitions = true, [][]plan.PartitionValue{p.partitionValues()}
		if !p.accept("RENAME", "TO") {
			p.refuse("ALTER TABLE … PARTITION … %s %s", p.peek(0).key, p.peek(1).key)
		}
		alter.Partitions = append(alter.Partitions, p.namedPartition())
	case p.at("ADD", "PARTITION", "FIELD"), p.at("DROP", "PARTITION", "FIELD"):
		p.refuse("changing the partitioning of an Iceberg table")
	case p.at("ADD", "PARTITION"), p.at("ADD", "IF"):
		p.pos++
		alter.Lenient = p.accept("IF", "NOT", "EXISTS")
		for alter.Partitions == nil || p.at("PARTITION") {
			alter.Partitions = append(alter.Partitions, p.namedPartition())
			if p.at("LOCATION") {
				p.refuse("a partition with a LOCATION of its own")
			}
		}
	case p.at("DROP", "PARTITION"), p.at("DROP", "IF"):
		p.pos++
		alter.Drop, alter.Lenient = true, p.accept("IF", "EXISTS")
		alter.Partitions = list(p, p.namedPartition)
		p.accept("PURGE")
	case p.accept("ADD", "CONSTRAINT"):
		alter.Constraint = p.name()
		if !p.accept("CHECK") {
			p.refuse("a constraint other than CHECK")
		}
		alter.Check = inParens(p, p.exprText)
	case p.accept("DROP", "CONSTRAINT"):
		alter.Lenient, alter.Constraint = p.accept("IF", "EXISTS"), p.name()
	case p.accept("DROP", "COLUMN"), p.accept("DROP", "COLUMNS"):
		if p.at("(") {
			alter.DropColumns = parenList(p, p.changedColumn)
		} else {
			alter.DropColumns = list(p, p.changedColumn)
		}
	case p.accept("RENAME", "COLUMN"):
		alter.Column = &plan.AlterColumn{Name: p.changedColumn()}
		p.expect("TO")
		alter.Column.RenameTo = p.name()
	case p.acceptAny("ALTER", "CHANGE") != "":
		p.accept("COLUMN")
		alter.Column = p.alterColumn()
	case p.peek(0).kind != wordToken:
		p.unexpected("a change, such as ADD COLUMNS")
	default:
		p.refuse("ALTER TABLE … %s %s", p.peek(0).key, p.peek(1).key)
	}
	return alter
}

// noteChanges parses SET or UNSET of properties, if that comes next.
func (p *parser) noteChanges(changes *plan.NoteChanges, keywords ...string) bool {
	if !p.is(0, "SET", "UNSET") || !p.is(1, keywords...) {
		return false
	} else {
		p.pos += 2
		if p.is(-2, "SET") {
			changes.SetProperties = p.properties()
			return true
		}
	}
	p.accept("IF", "EXISTS")
	changes.UnsetProperties = parenList(p, p.propertyKey)
	return true
}

func (p *parser) alterView(o plan.Origin) plan.Statement {
	alter := &plan.AlterTable{Origin: o, Name: p.qualifiedName(), View: true}
	switch {
	case p.accept("RENAME", "TO"):
		alter.RenameTo = p.qualifiedName()
	case p.noteChanges(&alter.NoteChanges, "TBLPROPERTIES"):
	case p.at("WITH", "SCHEMA"):
		p.refuse("ALTER VIEW … WITH SCHEMA")
	default:
		p.accept("AS")
		alter.Query = p.viewQuery(&plan.CreatePermanentView{Origin: o, Name: alter.Name, Mode: plan.Overwrite})
	}
	return alter
}

func (p *parser) alterDatabase(o plan.Origin) plan.Statement {
	alter := &plan.AlterDatabase{Origin: o, Name: p.qualifiedName()}
	if !p.noteChanges(&alter.NoteChanges, "DBPROPERTIES", "PROPERTIES") {
		p.refuse("ALTER DATABASE … %s %s", p.peek(0).key, p.peek(1).key)
	}
	return alter
}

func (p *parser) commentOn(o plan.Origin) plan.Statement {
	kind := p.expectAny("TABLE", "DATABASE", "SCHEMA", "NAMESPACE")
	name, changes := p.qualifiedName(), plan.NoteChanges{Comment: new("")}
	p.expect("IS")
	if !p.accept("NULL") {
		*changes.Comment = p.text()
	}
	if kind == "TABLE" {
		return &plan.AlterTable{Origin: o, Name: name, NoteChanges: changes}
	}
	return &plan.AlterDatabase{Origin: o, Name: name, NoteChanges: changes}
}

func (p *parser) changedColumn() string {
	name := p.name()
	if p.at(".") {
		p.refuse("changing a field of a column")
	}
	return name
}

func (p *parser) alterColumn() *plan.AlterColumn {
	c := &plan.AlterColumn{Name: p.changedColumn()}
	switch {
	case p.accept("TYPE"):
		var f types.Field
		p.declaredType(&f)
		if f.Metadata != "" {
			p.refuse("changing a column to CHAR or VARCHAR")
		}
		c.Type = f.Type
	case p.accept("COMMENT"):
		c.Comment = new(p.text())
	case p.accept("SET", "NOT", "NULL"):
		c.Nullable = new(false)
	case p.accept("DROP", "NOT", "NULL"):
		c.Nullable = new(true)
	case p.accept("SET", "DEFAULT"):
		c.Default = new(p.exprText())
	case p.accept("DROP", "DEFAULT"):
		c.DropDefault = true
	case p.isName(0) && p.isName(1) && strings.EqualFold(p.peek(0).text, c.Name):
		// Hive's form repeats the name and the type.
		p.pos++
		c.Type = p.dataType()
		if p.accept("COMMENT") {
			c.Comment = new(p.text())
		}
	default:
		p.refuse("ALTER COLUMN … %s", p.peek(0).key)
	}
	return c
}

func (p *parser) addedColumn() types.Field {
	name := p.name()
	if p.at(".") {
		p.refuse("adding a field to a column")
	}
	field := p.tableColumn(name, nil)
	if p.is(0, "FIRST", "AFTER") {
		p.refuse("a position for an added column")
	}
	return field
}

func (p *parser) namedPartition() []plan.PartitionValue {
	if !p.at("PARTITION") {
		p.unexpected("PARTITION")
	}
	return p.partitionValues()
}

// analyzeTable has no statistics to gather: the engine takes its own from the files of each query.
func (p *parser) analyzeTable(o plan.Origin) plan.Statement {
	check := &plan.AlterTable{Origin: o, Name: p.qualifiedName()}
	p.partitionValues()
	p.expect("COMPUTE", "STATISTICS")
	if !p.accept("NOSCAN") && !p.accept("FOR", "ALL", "COLUMNS") && p.accept("FOR", "COLUMNS") {
		list(p, p.name)
	}
	return check
}
