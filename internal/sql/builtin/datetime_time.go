package builtin

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// WithTimeLiteral returns the form of the named function whose second argument is the text of a
// TIME literal, or nil if it has none. No value has the TIME type, so that is its only use.
func WithTimeLiteral(name string) *Func {
	switch strings.TrimPrefix(name, "try_") {
	case "make_timestamp", "make_timestamp_ltz", "make_timestamp_ntz":
		return Lookup("date_at_time")
	}
	return nil
}

func timeLiteralFuncs() []Func {
	return []Func{{
		Name: "date_at_time", GoName: "-", Traits: Hidden,
		Params: []Param{{Name: "date", Type: coerce.Only(Date)},
			{Name: "time", Type: String, Const: true}, {Name: "timezone", Type: String, Optional: true}},
		Result: dateAtTimeResult, Lower: lowerDateAtTime, Display: displayDateAtTime,
	}}
}

func dateAtTimeResult(c *Call) (types.Type, error) {
	text, _ := Known[string](c, 1)
	parts := regexp.MustCompile(`^(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d{1,6})?))?$`).FindStringSubmatch(text)
	if parts == nil {
		return nil, sparkerr.Unsupported("the TIME literal '%s', which is not hours:minutes[:seconds]", text)
	}
	micros, ok := datetime.ParseTimestampNTZ("1970-01-01 " + parts[1] + ":" + parts[2] + ":" + cmp.Or(parts[3], "0"))
	if !ok {
		return nil, sparkerr.New("INVALID_TYPED_LITERAL", "'%s' is not a valid TIME literal.", text)
	}
	c.State, c.Nullable = micros, c.Nullable || strings.HasSuffix(c.Name, "_ntz")
	switch {
	case !strings.HasSuffix(c.Name, "_ntz"):
		return types.Timestamp, nil
	case len(c.Args) > 2:
		return nil, c.WrongArity("2 or 6")
	}
	return types.TimestampNTZ, nil
}

func lowerDateAtTime(c *Call) ducksql.Expr {
	zones, micros := fixedText(zoneFor(c, c.Type), nil), c.State.(int64)
	if len(c.Args) > 2 {
		zones = loadText(c, 2, datetime.LoadZone)
	}
	return c.Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
		days, zoneAt := vector.Slice[int64](args[0]), zones(args)
		return func(i int) (int64, error) {
			zone, err := zoneAt(i)
			if err != nil {
				return 0, err
			}
			instant, ok := datetime.Instant(days[i], micros, zone)
			return instant, errorIfNot(ok, datetimeOverflow(c.Type))
		}
	}))
}

func displayDateAtTime(c *Call, args []string) string {
	args[1] = "TIME '" + time.UnixMicro(c.State.(int64)).UTC().Format("15:04:05.999999") + "'"
	switch c.Name {
	case "make_timestamp_ltz", "try_make_timestamp_ltz":
		return c.Written("make_timestamp", args)
	case "try_make_timestamp_ntz":
		return c.Name + "(" + c.Written("make_timestamp_ntz", args) + ")"
	}
	return c.Written(c.Name, args)
}
