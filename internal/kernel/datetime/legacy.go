package datetime

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Dialect says whose patterns are meant. Spark 2 had other ones, which spark.sql.legacy.timeParserPolicy brings back.
type Dialect uint8

// The dialects.
const (
	Current Dialect = iota
	// Simple is Java's SimpleDateFormat, which Spark 2's functions used.
	Simple
	// Fast is Apache's FastDateFormat, for CSV, JSON and XML. It takes February 30 for a day in March, and has microseconds.
	Fast
)

// legacyPattern is a pattern of Spark 2. Its numbers have any width, and whatever follows the last field is ignored.
type legacyPattern struct {
	items []legacyItem
	fast  bool
	// fraction is how many digits the letter S stands for.
	fraction int
	// layout reads the usual spelling quickly, if the pattern means the same in today's dialect.
	layout layout
}

// legacyItem is a run of one letter, or else a literal.
type legacyItem struct {
	letter byte
	count  int
	text   string
}

func (it legacyItem) isNumber() bool {
	return strings.IndexByte("yYdDFwWuHkKhmsS", it.letter) >= 0 || (it.letter == 'M' || it.letter == 'L') && it.count < 3
}

func (d Dialect) compile(pattern string) (*legacyPattern, error) {
	p, c := &legacyPattern{fast: d == Fast, fraction: 3}, compiler{pattern: pattern, rest: pattern}
	if p.fast {
		p.fraction = min(strings.Count(pattern, "S"), 9)
	}
	for c.rest != "" && len(pattern) <= MaxPatternLength {
		var it legacyItem
		var unclosed error
		switch b := c.rest[0]; {
		case isLetter(b):
			rest := strings.TrimLeft(c.rest, c.rest[:1])
			it.letter, it.count, c.rest = b, len(c.rest)-len(rest), rest
		case b == '\'':
			it.text, unclosed = c.quoted()
		default:
			it.text, c.rest = c.rest[:1], c.rest[1:]
		}
		known := it.letter == 0 || it.isNumber() || strings.ContainsRune("GMLEazZX", rune(it.letter))
		if unclosed != nil || !known || it.letter == 'X' && it.count > 3 {
			break
		}
		if p.items = append(p.items, it); c.rest == "" {
			return p, nil
		}
	}
	if pattern == "" {
		return p, nil
	}
	return nil, sparkerr.New(badPattern, "The datetime pattern '%.200s' is not one of Java's SimpleDateFormat.", pattern)
}

// NewParser compiles a pattern for reading.
func (d Dialect) NewParser(pattern string) (*Parser, error) {
	if d == Current {
		return NewParser(pattern)
	}
	p, err := d.compile(pattern)
	if letters := unquotedText(pattern); err == nil && (strings.ContainsAny(letters, "WF") || d == Fast && strings.Contains(letters, "w")) {
		err = sparkerr.Unsupported("reading by a pattern of Spark 2 that counts weeks, as '%s' does", pattern)
	}
	if current, unknown := NewParser(pattern); err == nil && unknown == nil && !strings.ContainsAny(pattern, "S[]") {
		p.layout = current.layout
	}
	return &Parser{pattern: pattern, legacy: p}, err
}

// NewFormatter compiles a pattern for printing values of type t.
func (d Dialect) NewFormatter(pattern string, t types.Type) (*Formatter, error) {
	if d == Current || t == types.TimestampNTZ {
		return NewFormatter(pattern, t)
	}
	p, err := d.compile(pattern)
	return &Formatter{legacy: p}, err
}

// firstWeek returns the Sunday on which week 1 of a year starts, as the United States count.
func firstWeek(year int) int64 {
	days := Days(year, 1, 1)
	return days - int64(Weekday(days))
}

func (p *legacyPattern) append(buf []byte, m moment, seconds int64, zone *time.Location) []byte {
	for _, it := range p.items {
		switch f := letterFields[it.letter]; {
		case it.letter == 0:
			buf = append(buf, it.text...)
		case it.isNumber():
			buf = appendPadded(buf, p.number(it, &m), it.count)
		case it.letter == 'X' || it.letter == 'Z' || it.letter == 'z':
			s := step{letter: it.letter, count: min(it.count, 4)}
			if it.letter == 'Z' {
				s.count = 1
			}
			if it.letter == 'Z' && it.count == 2 && p.fast {
				s = step{letter: 'X', count: 3}
			}
			buf = s.appendZone(buf, seconds, zone)
		case it.count >= 4 && it.letter != 'a' && it.letter != 'G':
			buf = append(buf, fieldNames[f][1][m.get(f)-1]...)
		default:
			buf = append(buf, fieldNames[f][0][m.get(f)-1]...)
		}
	}
	return buf
}

func (p *legacyPattern) number(it legacyItem, m *moment) int {
	year, weekday := m.get(fieldYearOfEra), int(Weekday(m.days))
	switch it.letter {
	case 'S':
		return m.get(fieldNano) / powersOf10[9-p.fraction]
	case 'u':
		return (weekday+6)%7 + 1
	case 'W':
		return (m.day + 12 - weekday) / 7
	case 'w':
		if m.days >= firstWeek(m.year+1) {
			return 1
		}
		return int(m.days-firstWeek(m.year))/7 + 1
	case 'Y':
		if m.days >= firstWeek(m.year+1) {
			year++
		}
	case 'y':
	default:
		return m.get(letterFields[it.letter])
	}
	if it.count == 2 {
		return year % 100
	}
	return year
}
