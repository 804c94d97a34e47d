// Package csv reads and writes single records of CSV as Spark does.
//
// [Options] are fixed once parsed, and may be shared. A [Splitter], [Decoder], [Inferrer] or
// [Encoder] holds buffers, so each thread needs its own.
package csv

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/sparkerr"
)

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
	record.Options
	Sep string
	// Quote, Escape and Comment are 0 where there is none.
	Quote, Escape, Comment byte
	// LineSep is empty for any of \n, \r\n and \r.
	LineSep, Encoding                            string
	Header, InferSchema, MultiLine, EnforceNames bool
	Null                                         string
	// PruneColumns says that a record's fields are counted only if a query needs them all.
	PruneColumns bool

	emptyIn, emptyOut             string
	nan, positiveInf, negativeInf string
	escapeEscape                  byte
	stray                         strayQuotes
	trimLeftIn, trimRightIn       bool
	trimLeftOut, trimRightOut     bool
	quoteAll, escapeQuotes        bool
	nullInNested                  bool
	preferDate                    bool
	maxChars, maxColumns          int
}

// optionReader also reads the kinds of option that only CSV has.
type optionReader struct{ *record.OptionReader }

func (r *optionReader) char(name, usual string) byte {
	switch text := r.Text(name, usual); {
	case len(text) == 1:
		return text[0]
	case len([]rune(text)) == 1:
		r.Fail(sparkerr.Unsupported("a character outside ASCII in the CSV option %s", name))
	case text != "":
		r.Fail(record.InvalidOption(name, text, "one character"))
	}
	return 0
}

// ParseOptions reads Spark's options, whose names may be in any letter case.
// Like Spark, it passes over names that it does not know.
func ParseOptions(values map[string]string, settings *conf.Query) (*Options, error) {
	r := &optionReader{record.NewOptionReader(values)}
	if r.Has("singleVariantColumn") {
		return nil, sparkerr.Unsupported("the option singleVariantColumn for CSV")
	}
	o := &Options{
		Options:      r.Shared(settings),
		Sep:          r.separator(),
		Quote:        r.char("quote", `"`),
		Escape:       r.char("escape", `\`),
		Comment:      r.char("comment", ""),
		LineSep:      r.Text("lineSep", ""),
		Encoding:     r.Text("encoding", r.Text("charset", "")),
		Header:       r.Flag("header", false),
		InferSchema:  r.Flag("inferSchema", false),
		MultiLine:    r.Flag("multiLine", false),
		EnforceNames: !r.Flag("enforceSchema", true),
		Null:         r.Text("nullValue", ""),
		emptyIn:      r.Text("emptyValue", ""),
		emptyOut:     r.Text("emptyValue", `""`),
		nan:          r.Text("nanValue", "NaN"),
		positiveInf:  r.Text("positiveInf", "Inf"),
		negativeInf:  r.Text("negativeInf", "-Inf"),
		escapeEscape: r.char("charToEscapeQuoteEscaping", ""),
		stray:        r.strayQuotes(),
		trimLeftIn:   r.Flag("ignoreLeadingWhiteSpace", false),
		trimRightIn:  r.Flag("ignoreTrailingWhiteSpace", false),
		trimLeftOut:  r.Flag("ignoreLeadingWhiteSpace", true),
		trimRightOut: r.Flag("ignoreTrailingWhiteSpace", true),
		quoteAll:     r.Flag("quoteAll", false),
		escapeQuotes: r.Flag("escapeQuotes", true),
		nullInNested: r.Has("nullValue"),
		preferDate:   r.Flag("preferDate", true),
	}
	if o.escapeEscape == 0 && o.Escape != o.Quote {
		o.escapeEscape = o.Escape
	}
	o.PruneColumns = r.Flag("columnPruning", !o.MultiLine && conf.CSVColumnPruning.In(settings))
	r.limit("inputBufferSize") // checked as by Spark, but of no use here
	o.maxChars, o.maxColumns = r.limit("maxCharsPerColumn"), r.limit("maxColumns")
	if r.Text("lineSep", "\n") == "" || len([]rune(o.LineSep)) > 2 {
		r.Fail(record.InvalidOption("lineSep", o.LineSep, "one or two characters"))
	}
	if r.Err != nil {
		return nil, r.Err
	}
	return o, nil
}

var separatorEscapes = strings.NewReplacer(`\t`, "\t", `\r`, "\r", `\b`,
	"\b", `\f`, "\f", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\u0000`, "\x00")

func (r *optionReader) separator() string {
	text := r.Text("sep", r.Text("delimiter", ","))
	sep := separatorEscapes.Replace(text)
	if sep == "" || strings.Contains(separatorEscapes.Replace(strings.ReplaceAll(text, `\\`, "")), `\`) {
		r.Fail(sparkerr.New("INVALID_DELIMITER_VALUE", `%q is not a separator: it cannot be empty, and a backslash is written \\.`, text))
	}
	return sep
}

func (r *optionReader) strayQuotes() strayQuotes {
	name := strings.ToUpper(r.Text("unescapedQuoteHandling", "STOP_AT_DELIMITER"))
	handling, ok := map[string]strayQuotes{"STOP_AT_DELIMITER": stopAtDelimiter,
		"STOP_AT_CLOSING_QUOTE": stopAtClosingQuote, "SKIP_VALUE": skipValue, "RAISE_ERROR": raiseError}[name]
	if !ok {
		r.Fail(sparkerr.Unsupported("the CSV option unescapedQuoteHandling with the value %q", name))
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

// limit is negative where there is none.
func (r *optionReader) limit(name string) int {
	n, err := strconv.Atoi(r.Text(name, "-1"))
	if err != nil {
		r.Fail(record.InvalidOption(name, r.Text(name, ""), "an integer"))
	}
	return n
}
