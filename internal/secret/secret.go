// Package secret keeps the credentials that a URL, a setting or an option may hold out of messages.
package secret

import (
	"regexp"
	"strings"
	"sync"
)

// names matches a part of the name of a secret setting. It is Spark's default spark.redaction.regex, and the keys
// of encryption and of Azure's accounts, and the credential of an Iceberg catalog.
const names = `(?:secret|password|token|access[.-]?key|credential\b|encryption[.]key|account[.]key|private[.]key|sas\b)`

// In each pattern, the second group is the secret.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	const text = "[^\\s'\"`]"
	// A quote straight after a name closes it, and does not open its value.
	const key, quote = `\b(?:fs|spark\.sql\.catalog)\.[\w.-]*` + names + `[\w.-]*`, "['\"`]"
	const beforeString = `(?i)(` + key + `(?:` + quote + `\s*[=:]?|\s*[=:]|\s)\s*r?`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)(https?://` + text + `*?\?)(` + text + `+)`),
		regexp.MustCompile(`(?i)([?&;][\w.]*password=)([^&;\s'"]+)`),
		// A key of AWS may hold a slash, so a password runs to the last @.
		regexp.MustCompile(`(\w*://)([^\s'"/:@]*(?::` + text + `*)?)@`),
		// The option of the format jdbc, in SQL.
		regexp.MustCompile(`(?i)([(,]\s*` + quote + `?password` + quote + `?\s*=?\s*')((?:[^'\\]|\\.|'')*)`),
		regexp.MustCompile(`(?i)([(,]\s*` + quote + `?password` + quote + `?\s*=?\s*")((?:[^"\\]|\\.|"")*)`),
		regexp.MustCompile(beforeString + `')((?:[^'\\]|\\.|'')*)`),
		regexp.MustCompile(beforeString + `")((?:[^"\\]|\\.|"")*)`),
		regexp.MustCompile(`(?i)(` + key + quote + `?\s*=\s*)([^\s'"]+)`),
	}
})

// container matches the start of a path in Azure, which looks like that of a URL with a user.
var container = regexp.MustCompile(`(?i)^(abfs|wasb)s?://[$\w-]+@$`)

// Hide returns text with a star for each character of the user, password and query of any URL in it,
// and of the value that follows the name of a file system's secret setting. Lines keep their lengths.
func Hide(text string) string {
	star := func(r rune) rune {
		if r == '\n' {
			return r
		}
		return '*'
	}
	for _, pattern := range patterns() {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			if container.MatchString(match) {
				return match
			}
			return parts[1] + strings.Map(star, parts[2]) + match[len(parts[1])+len(parts[2]):]
		})
	}
	return text
}

var secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + names) })

// Redact returns a setting's value as SQL's SET shows it.
func Redact(key, value string) string {
	if secretName().MatchString(key) {
		return "*********(redacted)"
	}
	return Hide(value)
}
