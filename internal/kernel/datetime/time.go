package datetime

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/word"
)

// ParseTime reads a time of day as a cast does, in nanoseconds: h:m[:s[.fraction]], perhaps after a T or before AM or PM.
func ParseTime(text string) (int64, bool) {
	if len(text) == len("HH:mm:ss") {
		if hour, minute, second, ok := scanTriple(word.Of(text, 0), ':'); ok && hour < 24 && minute < 60 && second < 60 {
			return int64(hour*3600+minute*60+second) * 1e9, true
		}
	}
	s, half := scanner{rest: number.Trim(text)}, ""
	if end := len(s.rest) - 2; end > 0 && (strings.EqualFold(s.rest[end:], "AM") || strings.EqualFold(s.rest[end:], "PM")) {
		s.rest, half = number.Trim(s.rest[:end]), s.rest[end:end+1]
	}
	marked := strings.HasPrefix(text, "T") && s.skip('T') || strings.Contains(s.rest, ":")
	micros := s.clock()
	if half != "" {
		s.failed = s.failed || micros < Hour || micros >= 13*Hour
		if micros %= 12 * Hour; strings.EqualFold(half, "P") {
			micros += 12 * Hour
		}
	}
	return micros * 1000, marked && !s.failed && s.rest == ""
}

// AppendTime appends a time of day as a cast prints it.
func AppendTime(buf []byte, nanos int64) []byte {
	start := len(buf)
	buf = AppendTimestamp(buf, nanos/1000, time.UTC)
	return append(buf[:start], buf[start+len("1970-01-01 "):]...)
}
