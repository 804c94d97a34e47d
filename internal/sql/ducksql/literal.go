package ducksql

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// print gives every literal its exact type: DuckDB would read 1.5 as a decimal and NULL as anything.
func (l *Literal) print(p *printer) {
	typed := func(text string) { p.put("'", text, "'::", TypeName(l.Type)) }
	switch v := l.Value.(type) {
	case nil:
		p.put("NULL::", TypeName(l.Type))
	case bool:
		p.put(strconv.FormatBool(v))
	case int8, int16:
		typed(fmt.Sprint(v))
	case int32:
		switch {
		case l.Type == types.Date:
			p.put("make_date(", Lit(v), ")")
		case v >= 0:
			p.put(strconv.Itoa(int(v)))
		default:
			typed(strconv.Itoa(int(v)))
		}
	case int64:
		if l.Type == types.Timestamp || l.Type == types.TimestampNTZ {
			p.put("make_timestamp(", Lit(v), ")")
		} else {
			typed(strconv.FormatInt(v, 10))
		}
	case float32:
		typed(strconv.FormatFloat(float64(v), 'g', -1, 32))
	case float64:
		typed(strconv.FormatFloat(v, 'g', -1, 64))
	case vector.Int128:
		typed(v.Text(l.Type.(types.Decimal).Scale))
	case vector.Interval:
		p.put(T("to_months($1) + to_days($2) + to_microseconds($3)", Lit(v.Months), Lit(v.Days), Lit(v.Micros)))
	case string:
		if strings.ContainsRune(v, 0) {
			p.put("decode(", Lit([]byte(v)), ")")
		} else {
			p.put(quote(v, '\''))
		}
	case []byte:
		p.put("from_hex('", hex.EncodeToString(v), "')")
	default:
		p.put(As(l.nested(), l.Type))
	}
}

func (l *Literal) nested() Expr {
	list := func(t types.Type, values []any) Expr {
		args := make([]Expr, len(values))
		for i, value := range values {
			args[i] = &Literal{t, value}
		}
		return F("list_value", args...)
	}
	switch t := l.Type.(type) {
	case *types.Array:
		return list(t.Elem, l.Value.([]any))
	case *types.Map:
		m := l.Value.(vector.Map)
		return F("map", list(t.Key, m.Keys), list(t.Value, m.Values))
	case *types.Struct:
		fields := make([]Expr, len(t.Fields))
		for i, value := range l.Value.([]any) {
			fields[i] = &Literal{t.Fields[i].Type, value}
		}
		return Pack(fields...)
	default:
	}
	panic(fmt.Sprintf("%T is not a value of %s", l.Value, l.Type))
}
