// Package record holds what Spark's CSV, JSON and XML formats share: how options are read,
// the parse modes, and the formats of dates and timestamps.
package record

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// ErrTime is for a column of that type.
var ErrTime = sparkerr.New("UNSUPPORTED_DATATYPE", "JSON, CSV and XML have no TIME type. Use a string, and cast it.")

// Mode says what becomes of a malformed record.
type Mode uint8

// The parse modes. Unset is for the caller to decide.
const (
	Unset Mode = iota
	Permissive
	DropMalformed
	FailFast
)

// ParseMode reads the value of the option mode.
func ParseMode(name string) (Mode, error) {
	mode, ok := map[string]Mode{"": Unset, "PERMISSIVE": Permissive,
		"DROPMALFORMED": DropMalformed, "FAILFAST": FailFast}[strings.ToUpper(name)]
	if !ok {
		return Unset, InvalidOption("mode", name, "PERMISSIVE, DROPMALFORMED or FAILFAST")
	}
	return mode, nil
}

// Options is the options that all three formats have.
type Options struct {
	Mode          Mode
	CorruptColumn string
	// SingleVariant, if set, names the column that gets each whole document.
	SingleVariant string
	Zone          *time.Location
	Locale
	Dialect datetime.Dialect
	// PreferNTZ says that a timestamp that names no zone is inferred to have none.
	PreferNTZ                     bool
	Date, Timestamp, TimestampNTZ TimeFormat
}

// CheckColumn returns an error if the options rule out a column.
func (o *Options) CheckColumn(f types.Field) error {
	switch {
	case f.Name == o.CorruptColumn && f.Type != types.String:
		return sparkerr.New("INVALID_CORRUPT_RECORD_TYPE", "The column %s for corrupt records must be a string, not %s.", f.Name, f.Type)
	case f.Name != o.CorruptColumn && o.SingleVariant != "" && (f.Name != o.SingleVariant || f.Type != types.Variant):
		return sparkerr.New("INVALID_SINGLE_VARIANT_COLUMN",
			"With the option singleVariantColumn, the schema has that variant, and at most the column for corrupt records.")
	}
	return nil
}

// OptionReader reads options, whose names may be in any letter case, and keeps the first error.
type OptionReader struct {
	values map[string]string
	Err    error
}

// NewOptionReader returns a reader of values.
func NewOptionReader(values map[string]string) *OptionReader {
	r := &OptionReader{values: make(map[string]string, len(values))}
	for name, value := range values {
		r.values[strings.ToLower(name)] = value
	}
	return r
}

// InvalidOption returns the error for an option whose value is not what want describes.
func InvalidOption(name, value, want string) error {
	return sparkerr.New("INVALID_OPTIONS", "The option %s must be %s, not %q.", name, want, value)
}

// Fail keeps err, unless there is an earlier error.
func (r *OptionReader) Fail(err error) { r.Err = cmp.Or(r.Err, err) }

// Has reports whether an option is set.
func (r *OptionReader) Has(name string) bool {
	_, ok := r.values[strings.ToLower(name)]
	return ok
}

// Text returns an option's value, or usual if it is not set.
func (r *OptionReader) Text(name, usual string) string {
	if value, ok := r.values[strings.ToLower(name)]; ok {
		return value
	}
	return usual
}

// Flag is Text for an option that is true or false.
func (r *OptionReader) Flag(name string, usual bool) bool {
	text := r.Text(name, strconv.FormatBool(usual))
	value := strings.EqualFold(text, "true")
	if !value && !strings.EqualFold(text, "false") {
		r.Fail(InvalidOption(name, text, "true or false"))
	}
	return value
}

// checkUnused checks, as Spark does, the values of options that may make no difference to a record.
func (r *OptionReader) checkUnused() {
	for _, name := range []string{"ignoreCorruptFiles", "ignoreMissingFiles", "enableDateTimeParsingFallback"} {
		r.Flag(name, false)
	}
	text := r.Text("samplingRatio", "1")
	if ratio, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil || math.IsInf(ratio, 0) {
		r.Fail(InvalidOption("samplingRatio", text, "a number"))
	}
}

// Shared reads the options that all three formats have.
func (r *OptionReader) Shared(settings *conf.Query) Options {
	dialect, offset := settings.Patterns(datetime.Fast), "XXXXX" // before time zones, an offset had seconds
	if dialect != datetime.Current {
		offset = "XXX"
	}
	o := Options{
		CorruptColumn: r.Text("columnNameOfCorruptRecord", conf.CorruptRecordColumn.In(settings)),
		SingleVariant: r.Text("singleVariantColumn", ""),
		Zone:          settings.Zone,
		PreferNTZ:     settings.Timestamp() == types.TimestampNTZ,
		Dialect:       dialect,
		Date:          r.timeFormat(dialect, "dateFormat", types.Date, "yyyy-MM-dd"),
		Timestamp:     r.timeFormat(dialect, "timestampFormat", types.Timestamp, "yyyy-MM-dd'T'HH:mm:ss.SSS"+offset),
		TimestampNTZ:  r.timeFormat(dialect, "timestampNTZFormat", types.TimestampNTZ, "yyyy-MM-dd'T'HH:mm:ss.SSS"),
	}
	r.checkUnused()
	var err error
	o.Mode, err = ParseMode(r.Text("mode", ""))
	r.Fail(err)
	if r.Has("timeZone") {
		o.Zone, err = datetime.LoadZone(r.Text("timeZone", ""))
		r.Fail(err)
	}
	o.Locale, err = ParseLocale(r.Text("locale", "en-US"))
	r.Fail(err)
	for _, format := range []TimeFormat{o.Date, o.Timestamp, o.TimestampNTZ} {
		if !o.IsDefault() && datetime.HasWords(format.Pattern) {
			r.Fail(sparkerr.Unsupported("the names of months, days or eras in the locale %s", r.Text("locale", "")))
		}
	}
	return o
}
