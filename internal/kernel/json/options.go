// Package json reads and writes JSON documents as Spark does.
//
// A document is a string of valid UTF-8. Whatever follows its first value is ignored.
// [Options] are fixed once parsed, and may be shared. A [Decoder], [Inferrer] or [Encoder]
// holds buffers, so each thread needs its own.
package json

import (
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/record"
)

// Options is Spark's JSON options.
type Options struct {
	record.Options
	// LineSep and Encoding are empty where the user gave none.
	LineSep, Encoding string
	MultiLine         bool
	// The rest of the exported fields are for a reader of files to set.
	// EmptyIsNull takes "" for null in a field that is not a string.
	EmptyIsNull bool
	// AnyCase matches a key with a field whose name differs from it in letter case.
	AnyCase bool
	// Reformat has a value that is read as a string, and is none, written afresh as from_json does.
	Reformat bool

	syntax                                         syntax
	primitivesAsString, prefersDecimal             bool
	inferTimestamp, dropFieldIfAllNull             bool
	ignoreNullFields, pretty, nonASCIIAsCodePoints bool
}

// syntax says which departures from standard JSON are accepted.
type syntax struct {
	comments, unquotedNames, singleQuotes, leadingZeros bool
	nonNumbers, anyEscape, controlCharacters            bool
}

// ParseOptions reads Spark's options. Like Spark, it passes over names that it does not know.
func ParseOptions(values map[string]string, settings *conf.Query) (*Options, error) {
	r := record.NewOptionReader(values)
	o := &Options{
		Options:   r.Shared(settings),
		LineSep:   r.Text("lineSep", ""),
		Encoding:  r.Text("encoding", r.Text("charset", "")),
		MultiLine: r.Flag("multiLine", false),
		syntax: syntax{
			comments:          r.Flag("allowComments", false),
			unquotedNames:     r.Flag("allowUnquotedFieldNames", false),
			singleQuotes:      r.Flag("allowSingleQuotes", true),
			leadingZeros:      r.Flag("allowNumericLeadingZeros", false),
			nonNumbers:        r.Flag("allowNonNumericNumbers", true),
			anyEscape:         r.Flag("allowBackslashEscapingAnyCharacter", false),
			controlCharacters: r.Flag("allowUnquotedControlChars", false),
		},
		primitivesAsString:   r.Flag("primitivesAsString", false),
		prefersDecimal:       r.Flag("prefersDecimal", false),
		inferTimestamp:       r.Flag("inferTimestamp", false),
		dropFieldIfAllNull:   r.Flag("dropFieldIfAllNull", false),
		ignoreNullFields:     r.Flag("ignoreNullFields", true),
		pretty:               r.Flag("pretty", false),
		nonASCIIAsCodePoints: r.Flag("writeNonAsciiCharacterAsCodePoint", false),
	}
	if r.Err != nil {
		return nil, r.Err
	}
	return o, nil
}
