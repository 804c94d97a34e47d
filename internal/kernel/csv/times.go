package csv

import (
	"cmp"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/types"
)

// timeFormat is one of the options dateFormat, timestampFormat and timestampNTZFormat.
type timeFormat struct {
	// pattern is empty where the user gave none.
	pattern   string
	parser    *datetime.Parser
	formatter *datetime.Formatter
	// fallback says that what a cast accepts is read too.
	fallback bool
	// A pattern may be good for only one of reading and writing.
	readErr, writeErr error
}

func (r *optionReader) timeFormat(name string, t types.Type, usual string) timeFormat {
	f := timeFormat{pattern: r.text(name, "")}
	f.fallback = f.pattern == "" || t != types.TimestampNTZ && r.flag("enableDateTimeParsingFallback", false)
	if f.pattern != "" {
		f.parser, f.readErr = datetime.NewParser(f.pattern)
	}
	f.formatter, f.writeErr = datetime.NewFormatter(cmp.Or(f.pattern, usual), t)
	return f
}

func (o *Options) parseDate(s string) (int32, bool) {
	if o.date.parser != nil {
		if days, ok := o.date.parser.Date(s); ok || !o.date.fallback {
			return days, ok
		}
	}
	return datetime.ParseDate(s)
}

func (o *Options) parseTimestamp(s string) (int64, bool) {
	if o.timestamp.parser != nil {
		if micros, ok := o.timestamp.parser.Timestamp(s, o.Zone); ok || !o.timestamp.fallback {
			return micros, ok
		}
	}
	return datetime.ParseTimestamp(s, o.Zone)
}

func (o *Options) parseTimestampNTZ(s string) (int64, bool) {
	if p := o.timestampNTZ.parser; p != nil {
		micros, ok := p.TimestampNTZ(s)
		return micros, ok && !p.HasZone(s)
	}
	micros, ok := datetime.ParseTimestampNTZ(s)
	return micros, ok && !datetime.HasZone(s)
}

// isDate is stricter than parseDate: with no pattern, 2024-1-2 is inferred to be a timestamp.
func (o *Options) isDate(s string) bool {
	if o.date.parser != nil {
		_, ok := o.date.parser.Date(s)
		return ok
	}
	if len(s) != len("yyyy-MM-dd") || s[4] != '-' || s[7] != '-' || s[9] <= ' ' || s[9] == 'T' {
		return false
	}
	_, ok := datetime.ParseDate(s)
	return ok
}

func (o *Options) isTimestamp(s string) (ok bool) {
	if o.timestamp.parser != nil {
		_, ok = o.timestamp.parser.Timestamp(s, o.Zone)
	} else {
		_, ok = datetime.ParseTimestamp(s, time.UTC)
	}
	return ok
}

// datesFit reports whether every date can also be read as a timestamp in the format f.
func (o *Options) datesFit(f timeFormat) bool {
	return f.pattern == "" &&
		slices.Contains([]string{"", "yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"}, o.date.pattern)
}

func (o *Options) appendDate(buf []byte, days int32) []byte {
	return o.date.formatter.AppendDate(buf, days)
}

func (o *Options) appendTimestamp(buf []byte, micros int64) []byte {
	return o.timestamp.formatter.Append(buf, micros, o.Zone)
}

func (o *Options) appendTimestampNTZ(buf []byte, micros int64) []byte {
	return o.timestampNTZ.formatter.Append(buf, micros, time.UTC)
}
