package database

import (
	"database/sql"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// This file runs a query through any driver.

func (s *session) describe(from source) (described []Described, err error) {
	ctx, _, end := s.timed()
	defer func() { err = end(err) }()
	text := from.selecting("*") + "WHERE 1 = 0"
	native, err := s.natively(func(n Native) (err error) {
		described, err = n.Describe(ctx, text, from.args)
		return err
	})
	if native || err != nil {
		return described, err
	}
	rows, err := s.QueryContext(ctx, text, from.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	for i, c := range columns {
		d := Described{Name: c.Name(), Type: strings.ToLower(c.DatabaseTypeName())}
		if precision, scale, ok := c.DecimalSize(); ok && precision <= 1000 {
			d.Size, d.Scale = int(precision), int(scale)
		}
		if s.dialect == &mysql {
			describeMySQL(&d, rows, i)
		}
		if s.dialect == &standard && d.Size == 0 && !strings.Contains(d.Type, "date") && c.ScanType() != nil {
			d.Type = goTypeName(c.ScanType())
		}
		described = append(described, d)
	}
	if err != nil {
		return nil, err
	}
	return described, rows.Err()
}

// goTypeName returns that of the values which a driver gives, without any pointer or sql.Null around them.
func goTypeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct {
		t = t.Field(0).Type
	}
	return t.String()
}

// query passes visit each row as text, with nil for null. With binary, the columns that have a binary parser come in that form.
func (s *session) query(q statement, visit func(values [][]byte, binary bool) error) (err error) {
	ctx, answered, end := s.timed()
	defer func() { err = end(err) }()
	native, err := s.natively(func(n Native) error {
		ids, binary := make([]uint32, len(q.columns)), make([]bool, len(q.columns))
		for i, c := range q.columns {
			ids[i], binary[i] = c.ID, c.binary != nil
			if c.expr != "" {
				ids[i] = 0
			}
		}
		return n.Query(ctx, q.text, q.args, ids, binary, func(values [][]byte) error { answered(); return visit(values, true) })
	})
	if native || err != nil {
		return err
	}
	// Unless it is prepared, MySQL cuts a float to six digits.
	prepared, err := s.PrepareContext(ctx, q.text)
	if err != nil {
		return err
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(ctx, q.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	values, cells := make([][]byte, max(1, len(q.columns))), make([]any, max(1, len(q.columns)))
	cells[0] = new(sql.RawBytes)
	for i := range q.columns {
		cells[i] = &cell{column: &q.columns[i], value: &values[i], buf: []byte{}}
	}
	for rows.Next() {
		answered()
		if err := rows.Scan(cells...); err != nil {
			return err
		} else if err := visit(values, false); err != nil {
			return err
		}
	}
	return rows.Err()
}

// cell turns what a driver gives into text.
type cell struct {
	*column
	value *[]byte
	buf   []byte
}

func (c *cell) Scan(value any) error {
	b := c.buf[:0]
	switch v := value.(type) {
	case nil:
		*c.value = nil
		return nil
	case string:
		b = append(b, v...)
	case []byte:
		if c.refusesBytes {
			return c.misfit(v)
		}
		b = append(b, v...)
	case int64:
		b = strconv.AppendInt(b, v, 10)
	case float64:
		b = strconv.AppendFloat(b, v, 'g', -1, 64)
	case time.Time:
		if v.IsZero() && c.zeroIsUnset {
			b = append(b, zeroDate...)
		} else if c.zoned {
			b = v.UTC().AppendFormat(b, "2006-01-02 15:04:05.999999Z")
		} else {
			b = v.AppendFormat(b, "2006-01-02 15:04:05.999999")
		}
	default:
		b = fmt.Append(b, v)
	}
	c.buf, *c.value = b, b
	return nil
}
