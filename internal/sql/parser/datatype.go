package parser

import (
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// atColumnList tells "a int" from a type on its own.
func (p *parser) atColumnList() bool {
	if _, ok := p.fieldAt(1); ok && p.at("INTERVAL") || p.is(1, "COLLATE") || p.is(1, "WITHOUT") {
		return false
	}
	return p.isName(1) || p.is(1, ":", "-")
}

func (p *parser) fields() *types.Struct { return types.StructOf(list(p, p.field)...) }

func (p *parser) field() types.Field {
	name := p.name()
	p.accept(":")
	field := types.Field{Name: name, Type: p.dataType(), Nullable: !p.accept("NOT", "NULL")}
	field.Metadata = p.comment()
	return field
}

// comment parses a COMMENT clause, if one comes next, as a field's metadata.
func (p *parser) comment() string {
	if p.accept("COMMENT") {
		return CommentMetadata(p.text())
	}
	return ""
}

func (p *parser) dataType() types.Type {
	if !p.isName(0) {
		p.unexpected("a type")
	}
	switch {
	case p.is(0, "ARRAY", "MAP", "STRUCT"):
		return nested(p, p.complexType)
	case p.accept("TIME"):
		return p.timeType()
	case p.is(0, "GEOMETRY", "GEOGRAPHY"):
		p.refuse("the %s type", p.peek(0).key)
	case p.acceptAny("DECIMAL", "DEC", "NUMERIC") != "":
		return p.decimalType()
	case p.accept("TIMESTAMP", "WITHOUT", "TIME", "ZONE"):
		return types.TimestampNTZ
	case p.accept("INTERVAL"):
		if _, ok := p.fieldAt(0); ok {
			return p.intervalFields(syntaxError)
		}
		return types.CalendarInterval
	}
	o, name := p.origin(), p.next()
	p.noteTimestamp(name)
	t, ok := atomicType(name.key)
	size := Size{Length: -1}
	if name.key == "CHAR" || name.key == "CHARACTER" || name.key == "VARCHAR" {
		if !p.at("(") {
			p.fail(o, "DATATYPE_MISSING_SIZE", "The type %s needs a length, as in %[1]s(10).", name.key)
		}
		size = Size{inParens(p, p.integer), name.key != "VARCHAR"}
	} else if !ok || p.at("(") {
		p.fail(o, "UNSUPPORTED_DATATYPE", "There is no type %s.", p.sql[name.offset:max(name.offset, p.typeEnd())])
	}
	if t == types.String && p.at("COLLATE") {
		p.refuse("collations")
	} else if t == types.String {
		p.sizes = append(p.sizes, size)
	}
	return t
}

// typeEnd returns the offset after the name just passed, and any parameters that follow it.
func (p *parser) typeEnd() int {
	if p.at("(") {
		return p.peek(p.afterParens(0) - 1).end()
	}
	return min(p.peek(-1).end(), len(p.sql))
}

func atomicType(key string) (types.Atomic, bool) {
	switch key {
	case "BOOLEAN":
		return types.Boolean, true
	case "TINYINT", "BYTE":
		return types.Byte, true
	case "SMALLINT", "SHORT":
		return types.Short, true
	case "INT", "INTEGER":
		return types.Int, true
	case "BIGINT", "LONG":
		return types.Long, true
	case "FLOAT", "REAL":
		return types.Float, true
	case "DOUBLE":
		return types.Double, true
	case "STRING", "CHAR", "CHARACTER", "VARCHAR":
		return types.String, true
	case "BINARY":
		return types.Binary, true
	case "VARIANT":
		return types.Variant, true
	case "DATE":
		return types.Date, true
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		return types.Timestamp, true
	case "TIMESTAMP_NTZ":
		return types.TimestampNTZ, true
	}
	return types.Void, key == "VOID"
}

func (p *parser) timeType() types.Type {
	o, t := p.origin(), types.Time{Precision: types.MaxTimePrecision}
	if p.at("(") {
		t.Precision = inParens(p, p.integer)
	}
	if p.accept("WITHOUT", "TIME", "ZONE"); t.Precision > types.MaxTimePrecision {
		p.fail(o, "UNSUPPORTED_TIME_PRECISION", "A time has at most %d digits after the point.", types.MaxTimePrecision)
	}
	return t
}

func (p *parser) decimalType() types.Type {
	o, t := p.origin(), types.Decimal{Precision: 10}
	if p.accept("(") {
		t.Precision = p.integer()
		if p.accept(",") {
			t.Scale = p.integer()
		}
		p.expect(")")
	}
	p.checkPrecision(o, t.Precision)
	if t.Scale > t.Precision {
		p.fail(o, "_LEGACY_ERROR_TEMP_1228", "The scale of %s is greater than its precision.", t)
	}
	if t.Precision == 0 {
		p.refuse("decimals with a precision of 0")
	}
	return t
}

func (p *parser) complexType() (t types.Type) {
	o, key := p.origin(), p.next().key
	switch {
	case key == "STRUCT" && (p.accept("<>") || p.accept("<", ">")):
		return types.StructOf()
	case !p.accept("<"):
		p.fail(o, sparkerr.Condition("INCOMPLETE_TYPE_DEFINITION."+key),
			"The type %s needs its parts in angle brackets, as in ARRAY<INT>.", key)
	case key == "ARRAY":
		t = types.ArrayOf(p.dataType())
	case key == "MAP":
		keyType := p.dataType()
		p.expect(",")
		t = types.MapOf(keyType, p.dataType())
	default:
		t = p.fields()
	}
	p.expect(">")
	return t
}
