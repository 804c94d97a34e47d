// Package csv reads and writes single records of CSV as Spark does.
//
// [Options] are fixed once parsed, and may be shared. A [Splitter], [Decoder], [Inferrer] or
// [Encoder] holds buffers, so each thread needs its own.
package csv

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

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
	mode, ok := map[string]Mode{"": Unset, "PERMISSIVE": Permissive, "DROPMALFORMED": DropMalformed, "FAILFAST": FailFast}[strings.ToUpper(name)]
	if !ok {
		return Unset, invalid("mode", name, "PERMISSIVE, DROPMALFORMED or FAILFAST")
	}
	return mode, nil
}

// strayQuotes says what becomes of a quote that is neither escaped nor at the end of its field.
type strayQuotes uint8

const (
	stopAtDelimiter strayQuotes = iota
	stopAtClosingQuote
	skipValue
	raiseError
)

// Options is Spark's CSV options.
type Options struct {
	Sep string
	// Quote, Escape and Comment are 0 where there is none.
	Quote, Escape, Comment byte
	// LineSep is empty for any of \n, \r\n and \r.
	LineSep, Encoding                            string
	Header, InferSchema, MultiLine, EnforceNames bool
	Mode                                         Mode
	CorruptColumn, Null                          string
	Zone                                         *time.Location

	emptyIn, emptyOut             string
	nan, positiveInf, negativeInf string
	escapeEscape                  byte
	stray                         strayQuotes
	trimLeftIn, trimRightIn       bool
	trimLeftOut, trimRightOut     bool
	quoteAll, escapeQuotes        bool
	nullInNested                  bool
	preferDate, preferNTZ         bool
	maxChars                      int
	date, timestamp, timestampNTZ timeFormat
}

// optionReader reads options, and keeps the first error.
type optionReader struct {
	values map[string]string
	err    error
}

func invalid(name, value, want string) error {
	return sparkerr.New("INVALID_OPTIONS", "The option %s must be %s, not %q.", name, want, value)
}

func (r *optionReader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *optionReader) text(name, usual string) string {
	if value, ok := r.values[strings.ToLower(name)]; ok {
		return value
	}
	return usual
}

func (r *optionReader) flag(name string, usual bool) bool {
	text := r.text(name, strconv.FormatBool(usual))
	value, ok := parseBool(text)
	if !ok {
		r.fail(invalid(name, text, "true or false"))
	}
	return value
}

func (r *optionReader) char(name, usual string) byte {
	switch text := r.text(name, usual); {
	case len(text) == 1:
		return text[0]
	case len([]rune(text)) == 1:
		r.fail(sparkerr.Unsupported("a character outside ASCII in the CSV option %s", name))
	case text != "":
		r.fail(invalid(name, text, "one character"))
	}
	return 0
}

// ParseOptions reads Spark's options, whose names may be in any letter case.
// Like Spark, it passes over names that it does not know.
func ParseOptions(values map[string]string, settings *conf.Query) (*Options, error) {
	r := &optionReader{values: make(map[string]string, len(values))}
	for name, value := range values {
		r.values[strings.ToLower(name)] = value
	}
	_, nullInNested := r.values["nullvalue"]
	o := &Options{
		Sep:           r.separator(),
		Quote:         r.char("quote", `"`),
		Escape:        r.char("escape", `\`),
		Comment:       r.char("comment", ""),
		LineSep:       r.text("lineSep", ""),
		Encoding:      r.text("encoding", r.text("charset", "")),
		Header:        r.flag("header", false),
		InferSchema:   r.flag("inferSchema", false),
		MultiLine:     r.flag("multiLine", false),
		EnforceNames:  !r.flag("enforceSchema", true),
		CorruptColumn: r.text("columnNameOfCorruptRecord", cmp.Or(settings.Values["spark.sql.columnNameOfCorruptRecord"], "_corrupt_record")),
		Null:          r.text("nullValue", ""),
		Zone:          settings.Zone,
		emptyIn:       r.text("emptyValue", ""),
		emptyOut:      r.text("emptyValue", `""`),
		nan:           r.text("nanValue", "NaN"),
		positiveInf:   r.text("positiveInf", "Inf"),
		negativeInf:   r.text("negativeInf", "-Inf"),
		escapeEscape:  r.char("charToEscapeQuoteEscaping", ""),
		stray:         r.strayQuotes(),
		trimLeftIn:    r.flag("ignoreLeadingWhiteSpace", false),
		trimRightIn:   r.flag("ignoreTrailingWhiteSpace", false),
		trimLeftOut:   r.flag("ignoreLeadingWhiteSpace", true),
		trimRightOut:  r.flag("ignoreTrailingWhiteSpace", true),
		quoteAll:      r.flag("quoteAll", false),
		escapeQuotes:  r.flag("escapeQuotes", true),
		nullInNested:  nullInNested,
		preferDate:    r.flag("preferDate", true),
		preferNTZ:     strings.EqualFold(settings.Values["spark.sql.timestampType"], "TIMESTAMP_NTZ"),
		date:          r.timeFormat("dateFormat", types.Date, "yyyy-MM-dd"),
		timestamp:     r.timeFormat("timestampFormat", types.Timestamp, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
		timestampNTZ:  r.timeFormat("timestampNTZFormat", types.TimestampNTZ, "yyyy-MM-dd'T'HH:mm:ss.SSS"),
	}
	if o.escapeEscape == 0 && o.Escape != o.Quote {
		o.escapeEscape = o.Escape
	}
	var err error
	o.Mode, err = ParseMode(r.text("mode", ""))
	r.fail(err)
	if o.maxChars, err = strconv.Atoi(r.text("maxCharsPerColumn", "-1")); err != nil {
		r.fail(invalid("maxCharsPerColumn", r.text("maxCharsPerColumn", ""), "an integer"))
	}
	if name, ok := r.values["timezone"]; ok {
		o.Zone, err = datetime.LoadZone(name)
		r.fail(err)
	}
	if r.text("lineSep", "\n") == "" || len([]rune(o.LineSep)) > 2 {
		r.fail(invalid("lineSep", o.LineSep, "one or two characters"))
	}
	if locale := r.text("locale", "en-US"); !strings.EqualFold(locale, "en-US") {
		r.fail(sparkerr.Unsupported("the CSV option locale with the value %q", locale))
	}
	if _, ok := r.values["singlevariantcolumn"]; ok {
		r.fail(sparkerr.Unsupported("the CSV option singleVariantColumn"))
	}
	if r.err != nil {
		return nil, r.err
	}
	return o, nil
}

var separatorEscapes = strings.NewReplacer(`\t`, "\t", `\r`, "\r", `\b`, "\b", `\f`, "\f", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\u0000`, "\x00")

func (r *optionReader) separator() string {
	text := r.text("sep", r.text("delimiter", ","))
	sep := separatorEscapes.Replace(text)
	if sep == "" || strings.Contains(separatorEscapes.Replace(strings.ReplaceAll(text, `\\`, "")), `\`) {
		r.fail(sparkerr.New("INVALID_DELIMITER_VALUE", `%q is not a separator: it cannot be empty, and a backslash is written \\.`, text))
	}
	return sep
}

func (r *optionReader) strayQuotes() strayQuotes {
	name := strings.ToUpper(r.text("unescapedQuoteHandling", "STOP_AT_DELIMITER"))
	handling, ok := map[string]strayQuotes{"STOP_AT_DELIMITER": stopAtDelimiter,
		"STOP_AT_CLOSING_QUOTE": stopAtClosingQuote, "SKIP_VALUE": skipValue, "RAISE_ERROR": raiseError}[name]
	if !ok {
		r.fail(sparkerr.Unsupported("the CSV option unescapedQuoteHandling with the value %q", name))
	}
	return handling
}

// Skips reports whether a line of a file is blank or a comment.
func (o *Options) Skips(line string) bool {
	return trimLeft(line) == "" || o.Comment != 0 && line[0] == o.Comment
}

func trimLeft(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

func trimRight(s string) string {
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}
