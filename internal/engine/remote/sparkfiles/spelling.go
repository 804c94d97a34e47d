package sparkfiles

import (
	"strings"

	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// This file has in Spark SQL the commoner of the spellings that the normalizer knows. It must accept
// no text that the normalizer rejects. One that only the normalizer accepts makes the read a refusal.

func trimmed(text plan.Expr) plan.Expr { return build.SQL("btrim(?, ?)", text, " \t\r\n\u00a0") }

func isNullText(text plan.Expr) plan.Expr {
	words := make([]plan.Expr, len(detect.NullWords))
	for i, word := range detect.NullWords {
		words[i] = build.String(word)
	}
	return build.SQL("? IN (?)", trimmed(text), &plan.Call{Name: "array", Args: words})
}

// misfits returns the conditions under which a text would change what is known of its column.
func (r *clusterRead) misfits(text plan.Expr, c *detect.Survey) (conditions []plan.Expr) {
	present := build.SQL("NOT ?", isNullText(text))
	switch {
	case c.IsText():
		return nil
	case !c.Has(detect.HasValue):
		return []plan.Expr{present}
	case !c.Has(detect.Untidy):
		present = build.SQL("? IS NOT NULL", text)
	}
	var values []plan.Expr
	for way := detect.Point; way <= detect.Boolean; way <<= 1 {
		if t := c.TypeAs(way); c.Fits()&way != 0 && t != types.String && (values == nil || c.Has(detect.Untidy)) {
			values = append(values, r.value(text, c, way, t))
		}
	}
	if len(values) == 2 && !c.Has(detect.Twofold) {
		return []plan.Expr{build.SQL("? AND NOT coalesce(? = ?, false)", present, values[0], values[1])}
	}
	for _, value := range values {
		conditions = append(conditions, build.SQL("? AND ? IS NULL", present, value))
	}
	return conditions
}

// converted returns a settled column's values.
func (r *clusterRead) converted(text plan.Expr, c *detect.Survey, t types.Type) plan.Expr {
	switch {
	case t == types.String:
		return text
	case c.Given != nil && c.IsText():
		return build.Cast(text, t)
	case !c.Has(detect.Untidy):
		return build.Cast(text, t)
	}
	return build.SQL("if(? IS NULL OR ?, NULL, coalesce(?, raise_error(? || ?)))", text, isNullText(text),
		r.value(text, c, detect.AnyReading&^c.RuledOut, t), "A value is not a valid "+types.SQL(t)+": ", text)
}

// value returns what a text is if it is read one way, or null if it does not fit.
func (r *clusterRead) value(text plan.Expr, c *detect.Survey, way detect.Reading, t types.Type) plan.Expr {
	if c.Has(detect.Untidy) {
		text = trimmed(text)
	}
	switch {
	case way == detect.Boolean:
		return castIf(text, `(?i)^(true|false)\z`, text, t)
	case way&detect.Numbers != 0:
		if c.Given != nil && c.Has(detect.Untidy) {
			text = build.SQL("regexp_replace(?, ?, '$1')", text, `^(-?)0+(?=\d)`)
		}
		return numberValue(text, c.Has(detect.Untidy), way, t)
	case !c.Has(detect.Untidy) && t == types.Date:
		return castIf(text, `^\d{4}-\d\d-\d\d\z`, text, t)
	case !c.Has(detect.Untidy):
		return castIf(text, `^\d{4}-\d\d-\d\d`, text, t)
	}
	return r.dateValue(text, way, t)
}

func castIf(text plan.Expr, pattern string, usual plan.Expr, t types.Type) plan.Expr {
	return build.SQL("if(? RLIKE ?, ?, NULL)", text, pattern, &plan.Cast{Input: usual, Type: t, Try: true})
}

func numberValue(text plan.Expr, loose bool, way detect.Reading, t types.Type) plan.Expr {
	sign, whole, mark, special, usual := `-?`, `0|[1-9]\d*`, `\.`, `-?(Infinity|NaN)`, text
	if loose {
		const spaces = " '\u00a0\u202f’"
		from, to, groups := "−,"+spaces, "-", ","+spaces
		if way == detect.Comma {
			from, to, groups, mark = "−,."+spaces, "-.", "."+spaces, ","
		}
		// A plus before many digits, or before spaced ones, starts a telephone number.
		sign, special = `(?:[-−]|\+(?!\d{8,}\z|\d+ ))?`, `[-+]?(?i:inf|infinity)|(?i:nan)`
		for _, group := range groups {
			whole += `|[1-9]\d{0,2}(?:` + regexText(string(group)) + `\d{3})+`
		}
		usual = build.SQL("translate(?, ?, ?)", text, from, to)
	}
	if coerce.IsIntegral(t) {
		return castIf(text, `^`+sign+`(?:`+whole+`)\z`, usual, t)
	}
	number := strings.NewReplacer("W", whole, "M", mark).Replace(`(?:(?:W)(?:M\d*)?|M\d+)(?:[eE][-+]?0*(?:[12]?\d?\d|30[0-7]))?`)
	if t != types.Double {
		return castIf(text, `^(?:`+sign+number+`|`+special+`)\z`, usual, t)
	}
	// A double would change a whole number past 2^53.
	exact := build.SQL("? NOT RLIKE ? OR TRY_CAST(? AS BIGINT) BETWEEN -9007199254740992 AND 9007199254740992",
		usual, `^[-+]?\d{16,}\z`, usual)
	return build.SQL("if(?, ?, NULL)", exact, castIf(text, `^(?:`+sign+number+`|`+special+`)\z`, usual, t))
}

func (r *clusterRead) dateValue(text plan.Expr, way detect.Reading, t types.Type) plan.Expr {
	var attempts []plan.Expr
	byPattern := func(text plan.Expr, pattern string) {
		attempts = append(attempts, &plan.Cast{Input: build.SQL("try_to_timestamp(?, ?)", text, pattern), Type: t})
	}
	if pattern := r.options.Get("timestampFormat"); pattern != "" && t == types.Timestamp {
		byPattern(text, pattern)
	}
	if pattern := r.options.Get("dateFormat"); pattern != "" {
		byPattern(text, pattern)
	}
	usual := text
	for _, rewrite := range [][2]string{
		{`^(\d\d?)\.(\d\d?)\.(\d{4})`, "$3-$2-$1"},
		{`^(\d\d?)([/-])(\d\d?)\2(\d{4})`, map[detect.Reading]string{detect.DayFirst: "$4-$3-$1", detect.MonthFirst: "$4-$1-$3"}[way]},
		{`^(\d{4})([/.])(\d\d?)\2(\d\d?)`, "$1-$3-$4"},
	} {
		usual = build.SQL("regexp_replace(?, ?, ?)", usual, rewrite[0], rewrite[1])
	}
	end, clocks := `\z`, []string{""}
	if t != types.Date {
		end, clocks = `(\z|[ T]\d\d?:\d\d)`, []string{"[ H:mm[:ss]]", " h:mm[:ss] a"}
	}
	attempts = append(attempts, castIf(usual, `^\d{4}-\d\d?-\d\d?`+end, usual, t))
	if t != types.Date {
		byPattern(usual, "yyyy-M-d"+clocks[1])
	}
	named := build.SQL("regexp_replace(regexp_replace(?, ?, '$1'), ?, '$1 $2 ')",
		text, `(\d)(?:st|nd|rd|th)\b`, `^(\w+)[-/., ]+(\w+)[-/., ]+`)
	for _, clock := range clocks {
		for _, day := range []string{"d MMM yyyy", "MMM d yyyy", "d MMMM yyyy", "MMMM d yyyy"} {
			byPattern(named, day+clock)
		}
	}
	return &plan.Call{Name: "coalesce", Args: attempts}
}
