// Package url parses URLs by the rules of java.net.URI, and codes them as HTML forms do.
//
// Java follows RFC 2396, and differs from net/url in what it rejects and in what it calls a host.
package url

import (
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Part is a piece of a URL, still escaped. A missing part is not an empty one.
type Part struct {
	Text    string
	Present bool
}

// URL is a parsed URL. Its parts share the memory of the text.
type URL struct{ scheme, authority, userInfo, host, path, query, fragment, file Part }

// Part returns the part that Spark calls name, such as HOST.
func (u *URL) Part(name string) Part {
	switch name {
	case "PROTOCOL":
		return u.scheme
	case "AUTHORITY":
		return u.authority
	case "USERINFO":
		return u.userInfo
	case "HOST":
		return u.host
	case "PATH":
		return u.path
	case "QUERY":
		return u.query
	case "FILE":
		return u.file
	case "REF":
		return u.fragment
	}
	return Part{}
}

// charset is a set of bytes. One that holds % takes escapes, and visible characters outside ASCII.
type charset [256]bool

func alphanumericAnd(others string) (set charset) {
	for b := range byte(utf8.RuneSelf) {
		set[b] = isLetter(b) || b-'0' < 10 || strings.IndexByte(others, b) >= 0
	}
	return set
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

const userInfoMarks = "%_-!.~'()*;:&=+$,"

var (
	schemeChars   = alphanumericAnd("+-.")
	labelChars    = alphanumericAnd("-")
	scopeChars    = alphanumericAnd("_.")
	userInfoChars = alphanumericAnd(userInfoMarks)
	registryChars = alphanumericAnd(userInfoMarks + "@")
	pathChars     = alphanumericAnd(userInfoMarks + "@/")
	queryChars    = alphanumericAnd(userInfoMarks + "@/?[]")
)

func (set *charset) holds(s string) bool {
	for i, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			if !set['%'] || unicode.IsControl(r) || unicode.Is(unicode.Z, r) {
				return false
			}
		case !set[r], r == '%' && (i+2 >= len(s) || nibble(s[i+1]) < 0 || nibble(s[i+2]) < 0):
			return false
		}
	}
	return true
}

// Parse splits s, and reports whether it is valid.
func Parse(s string) (u URL, ok bool) {
	s, u.fragment.Text, u.fragment.Present = strings.Cut(s, "#")
	if !queryChars.holds(u.fragment.Text) {
		return u, false
	}
	if i := strings.IndexAny(s, ":/?"); i >= 0 && s[i] == ':' {
		if !isLetter(s[0]) || !schemeChars.holds(s[:i]) {
			return u, false
		}
		u.scheme, s = (Part{s[:i], true}), s[i+1:]
		if !strings.HasPrefix(s, "/") {
			return u, s != "" && queryChars.holds(s) // as in mailto:, with no further parts
		}
	}
	if rest, found := strings.CutPrefix(s, "//"); found {
		end := strings.IndexAny(rest, "/?")
		if end < 0 {
			end = len(rest)
		}
		s = rest[end:]
		if rest == "" && !u.fragment.Present || end > 0 && !u.setAuthority(rest[:end]) {
			return u, false
		}
	}
	u.file, u.path.Present = Part{s, true}, true
	u.path.Text, u.query.Text, u.query.Present = strings.Cut(s, "?")
	return u, pathChars.holds(u.path.Text) && queryChars.holds(u.query.Text)
}

// setAuthority accepts an authority that names no server, such as a_b, but gives it no host.
func (u *URL) setAuthority(s string) bool {
	u.authority = Part{s, true}
	userInfo, host, hasUser := strings.Cut(s, "@")
	if !hasUser {
		userInfo, host = "", s
	}
	port := ""
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host, port = host[:i], host[i+1:]
	}
	if userInfoChars.holds(userInfo) && (port == "" || isNumber(port, 31)) && (isHostName(host) || isIPv4(host) || isIPv6(host)) {
		u.userInfo, u.host = Part{userInfo, hasUser}, Part{host, true}
		return true
	}
	return registryChars.holds(s)
}

func isNumber(s string, bits int) bool {
	_, err := strconv.ParseUint(s, 10, bits)
	return err == nil
}

func isIPv4(s string) bool {
	for part := range strings.SplitSeq(s, ".") {
		if !isNumber(part, 8) {
			return false
		}
	}
	return strings.Count(s, ".") == 3
}

func isIPv6(s string) bool {
	if len(s) < 2 || s[0] != '[' || s[len(s)-1] != ']' {
		return false
	}
	s, scope, scoped := strings.Cut(s[1:len(s)-1], "%")
	if i := strings.LastIndexByte(s, ':'); i >= 0 && isIPv4(s[i+1:]) {
		s = s[:i] + ":0:0" // netip rejects the leading zeros that Java allows.
	}
	address, err := netip.ParseAddr(s)
	return err == nil && address.Is6() && scoped == (scope != "") && scopeChars.holds(scope)
}

func isHostName(s string) bool {
	s = strings.TrimSuffix(s, ".")
	for label := range strings.SplitSeq(s, ".") {
		if label == "" || label[0] == '-' || label[len(label)-1] == '-' || !labelChars.holds(label) {
			return false
		}
	}
	dot := strings.LastIndexByte(s, '.')
	return dot < 0 || isLetter(s[dot+1])
}

// Parameter returns the first value of key in a query.
func Parameter(query, key string) Part {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, found := strings.Cut(pair, "="); found && name == key {
			return Part{value, true}
		}
	}
	return Part{}
}
