package datetime

import (
	"time"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// This file reads the spellings that most files have, eight bytes at a time. Each function reports false for any other.

// scanTriple reads a word such as 23:59:59, given its separator.
func scanTriple(w uint64, separator uint64) (a, b, c int, ok bool) {
	const separators = 1<<16 | 1<<40
	const digits = word.Ones ^ separators
	w ^= digits*'0' + separators*separator
	pairs := w*10 + w>>8
	return int(uint8(pairs)), int(uint8(pairs >> 24)), int(uint8(pairs >> 48)), (w+digits*(0x7f-9)+separators*0x7f|w)&word.Tops == 0
}

// IsDate reports whether ScanDate would succeed.
func IsDate(text string) bool {
	if len(text) != len("yyyy-MM-dd") {
		return false
	}
	_, month, day, ok := scanTriple(word.Of(text, 2), '-')
	if ok && isDigit(text[0]) && isDigit(text[1]) && month <= 12 && uint(day-1) < uint(shortestMonths[month]) {
		return true
	}
	_, ok = ScanDate(text)
	return ok
}

// IsClock reports whether text is a date, a space or T, and HH:mm:ss.
func IsClock(text string) bool {
	if len(text) != len("yyyy-MM-dd HH:mm:ss") || text[10] != ' ' && text[10] != 'T' {
		return false
	}
	hour, minute, second, ok := scanTriple(word.Of(text, 11), ':')
	return ok && hour < 24 && minute < 60 && second < 60 && IsDate(text[:10])
}

// ScanDate reads yyyy-MM-dd.
func ScanDate(text string) (int32, bool) {
	if len(text) != len("yyyy-MM-dd") {
		return 0, false
	}
	year, month, day, ok := scanTriple(word.Of(text, 2), '-')
	year += int(text[0]-'0')*1000 + int(text[1]-'0')*100
	return int32(Days(year, month, day)), ok && isDigit(text[0]) && isDigit(text[1]) && ValidDate(year, month, day)
}

// ScanClock reads a date, a space or T, and HH:mm:ss, with an optional fraction and an optional Z.
// It returns the wall-clock time.
func ScanClock(text string) (micros int64, utc, ok bool) {
	const length = len("yyyy-MM-dd HH:mm:ss")
	if len(text) < length || text[10] != ' ' && text[10] != 'T' {
		return 0, false, false
	}
	days, isDate := ScanDate(text[:10])
	hour, minute, second, ok := scanTriple(word.Of(text, 11), ':')
	micros, ok = int64(days)*Day+int64(hour*3600+minute*60+second)*Second, ok && isDate && hour < 24 && minute < 60 && second < 60
	if utc = text[len(text)-1] == 'Z'; utc {
		text = text[:len(text)-1]
	}
	if len(text) <= length {
		return micros, utc, ok
	}
	n := len(text) - length - 1
	if n < 1 || n > 6 || text[length] != '.' {
		return 0, false, false
	}
	fraction := word.Of(text, len(text)-8) >> (64 - 8*n)
	return micros + int64(word.Number(fraction, n))*int64(powersOf10[6-n]), utc, ok && word.Digits(fraction) == n
}

// ScanTimestamp is ScanClock for an instant, which is in zone unless it ends in Z.
func ScanTimestamp(text string, zone *time.Location) (int64, bool) {
	micros, utc, ok := ScanClock(text)
	if ok && !utc {
		micros = FromLocal(micros, zone)
	}
	return micros, ok
}
