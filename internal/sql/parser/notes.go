package parser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// This file has what Spark keeps of a column's declaration in its metadata.

// The keys of that metadata.
const (
	// DeclaredKey has the type, where that has CHAR or VARCHAR in the place of a string.
	DeclaredKey = "__CHAR_VARCHAR_TYPE_STRING"
	// DefaultKey has the SQL of the value for an insert that gives none, and AbsentKey that for a file without the column.
	DefaultKey, AbsentKey = "CURRENT_DEFAULT", "EXISTS_DEFAULT"
)

// Note returns a text in a field's metadata, or "".
func Note(metadata, key string) string {
	if !strings.Contains(metadata, key) {
		return ""
	}
	text, _ := jsonObject(metadata)[key].(string)
	return text
}

// WithNote returns metadata with a text set, or removed if it is nil.
func WithNote(metadata, key string, text *string) string {
	entries := jsonObject(metadata)
	delete(entries, key)
	if text != nil && entries == nil {
		entries = map[string]any{key: *text}
	} else if text != nil {
		entries[key] = *text
	}
	return metadataText(entries)
}

// Size is the length of a CHAR, which is Padded, or of a VARCHAR. That of a STRING is negative.
type Size struct {
	Length int
	Padded bool
}

// Sizes returns one for each string within a field's type, in the order in which the type is written. It returns nil if none has a length.
func Sizes(f types.Field) []Size {
	declared := Note(f.Metadata, DeclaredKey)
	if declared == "" {
		return nil
	}
	// Spark writes the names of fields without quotes, so the text cannot always be parsed.
	var sizes []Size
	for _, m := range declaredString.FindAllStringSubmatch(declared, -1) {
		size := Size{Length: -1, Padded: m[1] == "char"}
		_, _ = fmt.Sscan(m[2], &size.Length) // a STRING has none
		sizes = append(sizes, size)
	}
	if len(sizes) != len(anyString.FindAllString(f.Type.String(), -1)) {
		return nil // the note is of a type that the column no longer has
	}
	return sizes
}

var (
	declaredString = regexp.MustCompile(`\b(?:string|(char|varchar)\((\d+)\))(?:[,>]|$)`)
	anyString      = regexp.MustCompile(`(?i)\bstring([,>]|$)`)
)

// Declared returns a field's type with its CHARs and VARCHARs, in the spelling of spell.
func Declared(f types.Field, spell func(types.Type) string) string {
	return withSizes(spell(f.Type), Sizes(f))
}

func withSizes(text string, sizes []Size) string {
	return anyString.ReplaceAllStringFunc(text, func(found string) string {
		if len(sizes) == 0 {
			return found
		}
		size, name := sizes[0], "varchar"
		sizes = sizes[1:]
		if size.Length < 0 {
			return found
		} else if size.Padded {
			name = "char"
		}
		if found[0] == 'S' {
			name = strings.ToUpper(name)
		}
		return fmt.Sprintf("%s(%d)%s", name, size.Length, found[len("string"):])
	})
}

// declaredType parses the type of a table's column, and notes its lengths.
func (p *parser) declaredType(f *types.Field) {
	p.sizes = nil
	f.Type = p.dataType()
	if slices.ContainsFunc(p.sizes, func(s Size) bool { return s.Length >= 0 }) {
		f.Metadata = WithNote(f.Metadata, DeclaredKey, new(withSizes(f.Type.String(), p.sizes)))
	}
}
