package parser

import (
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
	case p.at("SET", "TBLPROPERTIES"):
		var notes plan.Notes
		p.pos++
		p.note(&notes)
		alter.SetProperties = notes.Properties
	case p.accept("UNSET", "TBLPROPERTIES"):
		p.accept("IF", "EXISTS")
		alter.UnsetProperties = parenList(p, p.propertyKey)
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
		alter.Check = p.sqlInParens()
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
		c.Type = p.dataType()
	case p.accept("COMMENT"):
		c.Comment = new(p.text())
	case p.accept("SET", "NOT", "NULL"):
		c.Nullable = new(false)
	case p.accept("DROP", "NOT", "NULL"):
		c.Nullable = new(true)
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
