package regex

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// Replacement is a parsed replacement text, in which $1 and ${name} are groups and \ quotes.
type Replacement struct {
	source string
	pieces []piece
	// err is raised only once there is a match to replace.
	err error
}

// piece is a text followed by a group, or by nothing if group is -1.
type piece struct {
	text  string
	group int
}

// Replacement parses a replacement for the matches of p.
func (p *Pattern) Replacement(source string) Replacement {
	r := Replacement{source: source}
	for s := source; s != ""; {
		i := strings.IndexAny(s, `\$`)
		if i < 0 {
			r.pieces = append(r.pieces, piece{s, -1})
			break
		}
		if s[i] == '\\' && i+1 < len(s) {
			r.pieces, s = append(r.pieces, piece{s[:i] + s[i+1:i+2], -1}), s[i+2:]
			continue
		}
		group, rest := p.cutGroup(s[i+1:])
		if group < 0 || group > p.groups {
			return Replacement{source: source, err: sparkerr.New("INVALID_REGEXP_REPLACE",
				`The replacement '%s' for '%s' has a $ that names no group, or ends with a backslash.`, source, p.source)}
		}
		r.pieces, s = append(r.pieces, piece{s[:i], group}), rest
	}
	return r
}

// isShort reports whether r is at most one ASCII character, with no group.
func (r Replacement) isShort() bool {
	return r.err == nil && (r.pieces == nil || len(r.pieces) == 1 && r.pieces[0].group < 0 && len(r.pieces[0].text) == 1)
}

// text returns a replacement that isShort.
func (r Replacement) text() string {
	if r.pieces == nil {
		return ""
	}
	return r.pieces[0].text
}

// cutGroup reads what follows a $. A number takes as many digits as still name a group.
func (p *Pattern) cutGroup(s string) (group int, rest string) {
	if strings.HasPrefix(s, "{") {
		if name, rest, closed := strings.Cut(s[1:], "}"); closed && p.names[name] > 0 {
			return p.names[name], rest
		}
	}
	for group = -1; s != "" && s[0]-'0' < 10; s = s[1:] {
		longer := 10*max(group, 0) + int(s[0]-'0')
		if group >= 0 && longer > p.groups {
			break
		}
		group = longer
	}
	return group, s
}

// RE2 returns the replacement in RE2's syntax, which reaches only the first nine groups.
func (r Replacement) RE2() (string, bool) {
	var b strings.Builder
	for _, piece := range r.pieces {
		if piece.group > 9 {
			return "", false
		}
		b.WriteString(strings.ReplaceAll(piece.text, `\`, `\\`))
		if piece.group >= 0 {
			b.WriteString(`\` + strconv.Itoa(piece.group))
		}
	}
	return b.String(), r.err == nil
}
