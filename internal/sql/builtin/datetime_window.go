package builtin

import (
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// maxOverlappingWindows bounds the number of sliding windows that one row is in.
const maxOverlappingWindows = 100_000

// timeWindowFuncs declares what each function gives for one row. The analyzer drops the rows that
// have no window, repeats those that have several, and merges sessions.
func timeWindowFuncs() []Func {
	params := []Param{
		{Name: "time_column"}, {Name: "window_duration", Const: true},
		{Name: "slide_duration", Const: true, Optional: true}, {Name: "start_time", Const: true, Optional: true},
	}
	const clicks = " FROM VALUES ('2032-01-01 10:05:00'), ('2032-01-01 10:25:00'), ('2032-01-01 11:10:00') AS clicks(t) "
	return []Func{{
		Name: "window",
		Doc: "puts each row in the time windows that hold it, as the column `window` with the fields start and end. " +
			"A window starts every slide_duration, by default its own length, counted from start_time after 1970 in UTC.",
		Params: params, Result: timeWindowResult, Nulls: NeverNull,
		Lower: func(c *Call) ducksql.Expr {
			w := c.State.(timeWindows)
			return ducksql.Let(w.lastStart(c), w.from)
		},
		Examples: []Example{{
			"SELECT window.start, count(*)" + clicks + "GROUP BY window(t, '1 hour') ORDER BY 1",
			"2032-01-01 10:00:00 | 2\n2032-01-01 11:00:00 | 1",
		}},
	}, {
		Name: "time_windows", Doc: "returns the array of the windows that hold a timestamp.", Traits: Hidden,
		Params: params,
		Result: func(c *Call) (types.Type, error) {
			t, err := timeWindowResult(c)
			return types.ArrayOf(t), err
		},
		Lower: func(c *Call) ducksql.Expr {
			w := c.State.(timeWindows)
			starts := ducksql.T("range($1, $2 - $3, $4)", w.lastStart(c), windowMicros(c), ducksql.Lit(w.length), ducksql.Lit(-w.slide))
			return ducksql.F("list_transform", starts, ducksql.Lambda1(w.from))
		},
	}, {
		Name: "session_window",
		Doc: "groups rows into sessions that end gap_duration after their last row, " +
			"as the column `session_window` with the fields start and end.",
		Params: []Param{{Name: "time_column"},
			{Name: "gap_duration", Type: coerce.Only(coerce.OneOf(String, coerce.To(types.CalendarInterval)))}},
		Result: func(c *Call) (types.Type, error) {
			c.Coerce(1, types.CalendarInterval)
			return timeWindowType(c)
		},
		Nulls: NeverNull,
		Lower: func(c *Call) ducksql.Expr {
			start := Typed(ducksql.F("make_timestamp", windowMicros(c)), c.Type.(*types.Struct).Fields[0].Type)
			return ducksql.Pack(start.SQL, c.Invoke("+", start, c.Args[1]).SQL)
		},
		Examples: []Example{{
			"SELECT session_window.end, count(*)" + clicks + "GROUP BY session_window(t, '30 minutes') ORDER BY 1",
			"2032-01-01 10:55:00 | 2\n2032-01-01 11:40:00 | 1",
		}},
	}, {
		Name: "window_time", Doc: "returns the last microsecond of a window.",
		Params: []Param{{Name: "window_column"}}, Nulls: MaybeNull,
		Result: func(c *Call) (types.Type, error) {
			if t := timeOfWindow(c.Args[0].Type); t != nil {
				return t, nil
			}
			return nil, c.WrongType(0, "window")
		},
		Lower: func(c *Call) ducksql.Expr { return ducksql.F("make_timestamp", windowMicros(c)) },
		Examples: []Example{{
			"SELECT max(window_time(w)) FROM (SELECT window(t, '1 day') AS w" + clicks + ")", "2032-01-01 23:59:59.999999",
		}},
	}}
}

// timeOfWindow returns the type of a window's bounds, or nil if t is not a window.
func timeOfWindow(t types.Type) types.Type {
	s, ok := t.(*types.Struct)
	if !ok || len(s.Fields) != 2 || s.Fields[0].Name != "start" || s.Fields[1].Name != "end" ||
		s.Fields[0].Type != s.Fields[1].Type || !coerce.IsTimestamp(s.Fields[0].Type) {
		return nil
	}
	return s.Fields[0].Type
}

// windowMicros returns the first argument in microseconds. A window counts as its last one.
func windowMicros(c *Call) ducksql.Expr {
	if timeOfWindow(c.Args[0].Type) != nil {
		return ducksql.T("epoch_us($1) - 1", ducksql.Field(c.SQL(0), 1))
	}
	return c.T("epoch_us($1)")
}

func timeWindowType(c *Call) (types.Type, error) {
	t := timeOfWindow(c.Args[0].Type)
	if t == nil {
		if err := c.Want(0, AnyTimestamp); err != nil {
			return nil, err
		}
		t = c.Args[0].Type
	}
	return types.StructOf(types.Field{Name: "start", Type: t, Nullable: true}, types.Field{Name: "end", Type: t, Nullable: true}), nil
}

// timeWindows is a series of windows, in microseconds.
type timeWindows struct{ length, slide, start int64 }

// lastStart returns the start of the last window that holds the first argument.
func (w timeWindows) lastStart(c *Call) ducksql.Expr {
	return ducksql.T("$1 - (($1 - $2) % $3 + $3) % $3", windowMicros(c), ducksql.Lit(w.start), ducksql.Lit(w.slide))
}

func (w timeWindows) from(start ducksql.Expr) ducksql.Expr {
	return ducksql.Pack(ducksql.F("make_timestamp", start), ducksql.T("make_timestamp($1 + $2)", start, ducksql.Lit(w.length)))
}

func timeWindowResult(c *Call) (types.Type, error) {
	var w timeWindows
	for i, field := range []*int64{&w.length, &w.slide, &w.start}[:len(c.Args)-1] {
		var err error
		if *field, err = windowDuration(c, i+1); err != nil {
			return nil, err
		}
	}
	if len(c.Args) == 2 {
		w.slide = w.length
	}
	switch {
	case w.length <= 0 || w.slide <= 0:
		return nil, c.Mismatch("VALUE_OUT_OF_RANGE", "A window's duration and its slide must be positive.")
	case w.slide > w.length:
		return nil, c.Mismatch("PARAMETER_CONSTRAINT_VIOLATION", "The slide must not be longer than the window.")
	case max(w.start, -w.start) >= w.slide:
		return nil, c.Mismatch("PARAMETER_CONSTRAINT_VIOLATION", "The start time must be shorter than the slide.")
	case w.length/w.slide > maxOverlappingWindows:
		return nil, sparkerr.Unsupported("more than %d windows that overlap", maxOverlappingWindows)
	}
	c.State = w
	return timeWindowType(c)
}

// windowDuration reads a text such as '10 minutes', or a number of microseconds.
func windowDuration(c *Call, i int) (int64, error) {
	if t := c.Args[i].Type; t == types.Int {
		c.Coerce(i, types.Long)
	} else if t != types.Long && t != types.String {
		return 0, c.WrongType(i, String.Name)
	}
	if micros, ok := Known[int64](c, i); ok {
		return micros, nil
	}
	text, _ := Known[string](c, i)
	v, err := interval.ParseCalendar(text)
	micros, fits := addProduct(v.Micros, int64(v.Days), datetime.Day)
	switch {
	case err != nil || !fits:
		return 0, sparkerr.New("CANNOT_PARSE_INTERVAL", "'%s' is not a duration such as '10 minutes'.", text)
	case v.Months != 0:
		return 0, c.Mismatch("VALUE_OUT_OF_RANGE", "A window's duration cannot be in months or years, whose length varies.")
	}
	return micros, nil
}
