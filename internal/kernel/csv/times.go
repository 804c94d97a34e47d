package csv

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
)

// isDate is stricter than ParseDate: with no pattern, 2024-1-2 is inferred to be a timestamp.
func (o *Options) isDate(s string) bool {
	if o.Date.Parser != nil {
		_, ok := o.Date.Parser.Date(s)
		return ok
	}
	if len(s) != len("yyyy-MM-dd") || s[4] != '-' || s[7] != '-' || s[9] <= ' ' || s[9] == 'T' {
		return false
	}
	_, ok := datetime.ParseDate(s)
	return ok
}

// datesFit reports whether every date can also be read as a timestamp in the format f.
func (o *Options) datesFit(f record.TimeFormat) bool {
	return f.Pattern == "" &&
		slices.Contains([]string{"", "yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"}, o.Date.Pattern)
}
