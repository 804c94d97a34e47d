package format

import (
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// Options is the options of a read or write, by lower-case name.
type Options map[string]string

func (o Options) Get(name string) string {
	if len(o) == 0 {
		return ""
	}
	return o[strings.ToLower(name)]
}

func (o Options) Has(name string) bool {
	if len(o) == 0 {
		return false
	}
	_, ok := o[strings.ToLower(name)]
	return ok
}

// OrSetting returns an option, or where it is not given, the text of a setting.
func (o Options) OrSetting(name string, env table.Env, setting interface{ TextIn(*conf.Query) string }) string {
	if o.Has(name) {
		return o.Get(name)
	}
	return setting.TextIn(env.Conf)
}

// Flag reads the value of a boolean option, which is false if empty.
func Flag(name, value string) (bool, error) {
	if value == "" || strings.EqualFold(value, "false") || strings.EqualFold(value, "true") {
		return strings.EqualFold(value, "true"), nil
	}
	return false, record.InvalidOption(name, value, "true or false")
}

// RebaseMode returns the calendar of the files that do not show theirs.
func RebaseMode(env table.Env, o Options, name string, setting conf.Setting[string]) (calendar.Mode, error) {
	return calendar.ParseMode(name, o.OrSetting(name, env, setting))
}

const ReadOnHint = " To read on, set the option mode to PERMISSIVE, which gives nulls, or to DROPMALFORMED."

func OnlyCorruptColumn(name string) error {
	return sparkerr.New("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
		"Only the columns that a query uses are checked, so it cannot use `%s` alone. Use other columns too, or cache the table first.",
		name)
}

// MalformedRecord is the condition of a record that does not fit its schema.
const MalformedRecord sparkerr.Condition = "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"
