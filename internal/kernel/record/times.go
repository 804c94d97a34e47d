package record

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/types"
)

// TimeFormat is one of the options dateFormat, timestampFormat and timestampNTZFormat.
type TimeFormat struct {
	// Pattern is empty, and Parser nil, where the user gave none.
	Pattern   string
	Parser    *datetime.Parser
	formatter *datetime.Formatter
	// fallback says that what a cast accepts is read too.
	fallback bool
	// A pattern may be good for only one of reading and writing.
	readErr, writeErr error
}

func (r *OptionReader) timeFormat(dialect datetime.Dialect, name string, t types.Type, usual string) TimeFormat {
	f := TimeFormat{Pattern: r.Text(name, "")}
	if t == types.TimestampNTZ {
		dialect = datetime.Current
	} else if dialect != datetime.Current {
		f.Pattern = cmp.Or(f.Pattern, usual)
	}
	f.fallback = f.Pattern == "" || t != types.TimestampNTZ && r.Flag("enableDateTimeParsingFallback", dialect != datetime.Current)
	if f.Pattern != "" {
		f.Parser, f.readErr = dialect.NewParser(f.Pattern)
	}
	f.formatter, f.writeErr = dialect.NewFormatter(cmp.Or(f.Pattern, usual), t)
	return f
}

// CheckReading returns the error of a pattern that cannot be used to parse.
func (o *Options) CheckReading() error {
	return cmp.Or(o.Date.readErr, o.Timestamp.readErr, o.TimestampNTZ.readErr)
}

// CheckWriting returns the error of a pattern that cannot be used to format.
func (o *Options) CheckWriting() error {
	return cmp.Or(o.Date.writeErr, o.Timestamp.writeErr, o.TimestampNTZ.writeErr)
}

// ParseDate reads a date in the option's format, or as a cast does.
func (o *Options) ParseDate(s string) (int32, bool) {
	if o.Date.Parser != nil {
		if days, ok := o.Date.Parser.Date(s); ok || !o.Date.fallback {
			return days, ok
		}
	}
	return datetime.ParseDate(withoutGMT(s))
}

// ParseDayCount reads a number of days since 1970, as old versions of Spark wrote a date in JSON.
func (o *Options) ParseDayCount(s string) (int32, bool) {
	days, err := strconv.ParseInt(s, 10, 32)
	return int32(datetime.FromJulian(days)), err == nil && o.Date.fallback
}

// ParseTimestamp is ParseDate for a timestamp.
func (o *Options) ParseTimestamp(s string) (int64, bool) {
	if o.Timestamp.Parser != nil {
		if micros, ok := o.Timestamp.Parser.Timestamp(s, o.Zone); ok || !o.Timestamp.fallback {
			return micros, ok
		}
	}
	if micros, ok := datetime.ParseTimestamp(s, o.Zone); ok {
		return micros, ok
	}
	return datetime.ParseTimestamp(withoutGMT(s), o.Zone)
}

// withoutGMT is for the texts of old versions of Spark, such as 2024-02-29GMT+01:00.
func withoutGMT(s string) string {
	return strings.Replace(s, "GMT", "", 1)
}

// ParseTimestampNTZ is ParseDate for a timestamp that must name no zone.
func (o *Options) ParseTimestampNTZ(s string) (int64, bool) {
	if p := o.TimestampNTZ.Parser; p != nil {
		micros, ok := p.TimestampNTZ(s)
		return micros, ok && !p.HasZone(s)
	}
	micros, ok := datetime.ParseTimestampNTZ(s)
	return micros, ok && !datetime.HasZone(s)
}

// IsTimestamp reports whether s is inferred to be a timestamp, for which there is no fallback.
func (o *Options) IsTimestamp(s string) (ok bool) {
	if o.Timestamp.Parser != nil {
		_, ok = o.Timestamp.Parser.Timestamp(s, o.Zone)
	} else {
		_, ok = datetime.ParseTimestamp(s, time.UTC)
	}
	return ok
}

// TimestampType returns the type of timestamp that JSON and XML infer for s, or nil.
func (o *Options) TimestampType(s string) types.Type {
	if o.PreferNTZ || o.Dialect != datetime.Current {
		if _, ok := o.ParseTimestampNTZ(s); ok && o.PreferNTZ {
			return types.TimestampNTZ
		} else if ok {
			return types.Timestamp
		}
	}
	if o.IsTimestamp(s) {
		return types.Timestamp
	}
	return nil
}

// AppendDate appends a date in the option's format.
func (o *Options) AppendDate(buf []byte, days int32) []byte {
	return o.Date.formatter.AppendDate(buf, days)
}

// AppendTimestamp is AppendDate for a timestamp.
func (o *Options) AppendTimestamp(buf []byte, micros int64) []byte {
	return o.Timestamp.formatter.Append(buf, micros, o.Zone)
}

// AppendTimestampNTZ is AppendDate for a timestamp without a zone.
func (o *Options) AppendTimestampNTZ(buf []byte, micros int64) []byte {
	return o.TimestampNTZ.formatter.Append(buf, micros, time.UTC)
}
