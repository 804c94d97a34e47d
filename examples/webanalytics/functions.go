package main

import (
	"database/sql"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/udf"
)

var (
	ownPath   = udf.Of2(pathOnHost)
	unquote   = udf.Try1(percentDecode)
	cityName  = udf.Bind(cityIn)
	stateName = udf.Bind(stateIn)
)

// pathOnHost returns the path of a link from the same site, and "-" for any other.
func pathOnHost(host, url string) string {
	if !strings.Contains(url, host) {
		return "-"
	}
	// Logs hold links that net/url refuses, and it would change the escapes in others.
	url, _, _ = strings.Cut(url, "#")
	url, _, _ = strings.Cut(url, "?")
	if scheme, rest, ok := strings.Cut(url, ":"); ok && isScheme(scheme) {
		url = rest
	}
	if rest, ok := strings.CutPrefix(url, "//"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		return rest[len(authority):]
	}
	return url
}

func isScheme(s string) bool {
	for i, c := range s {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || !strings.ContainsRune("0123456789+-.", c)) {
			return false
		}
	}
	return s != ""
}

// percentDecode leaves a broken escape as it is, and gives U+FFFD for bytes that are not UTF-8.
func percentDecode(s string) (string, error) {
	var decoded strings.Builder
	decoded.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		decoded.WriteByte(c)
	}
	if utf8.ValidString(decoded.String()) {
		return decoded.String(), nil
	}
	return unicode.UTF8.NewDecoder().String(decoded.String())
}

// cityIn spells a city. It takes sql.Null, since a null state must not make the city null.
func cityIn(geo spellings) iskra.Function {
	return udf.Of2(func(city, state sql.Null[string]) sql.Null[string] {
		for _, place := range []sql.Null[string]{city, state} {
			if name, ok := geo[place.V]; ok && place.Valid {
				return sql.Null[string]{V: name, Valid: true}
			}
		}
		return city
	})
}

func stateIn(geo spellings) iskra.Function {
	return udf.Of1(func(state string) string {
		if name, ok := geo[state]; ok {
			return name
		}
		return state
	})
}
