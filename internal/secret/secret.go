// Package secret keeps the credentials that a URL may hold out of messages.
package secret

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A key of AWS may hold a slash, so a password runs to the last @.
var inURL = sync.OnceValues(func() (user, query *regexp.Regexp) {
	const text = "[^\\s'\"`]"
	return regexp.MustCompile(`(://)([^\s'"/:@]*(?::` + text + `*)?)@`), regexp.MustCompile(`(?i)(https?://` + text + `*?\?)(` + text + `+)`)
})

// Hide returns text with a star for each character of the user, password and query of any URL in it.
func Hide(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	user, query := inURL()
	for _, pattern := range []*regexp.Regexp{query, user} {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			return parts[1] + strings.Repeat("*", utf8.RuneCountInString(parts[2])) + match[len(parts[1])+len(parts[2]):]
		})
	}
	return text
}
