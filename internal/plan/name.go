package plan

import (
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// SplitName splits a column name of the DataFrame API at its dots. Backticks quote a part.
func SplitName(name string) ([]string, error) {
	malformed := func() ([]string, error) {
		return nil, sparkerr.New("INVALID_ATTRIBUTE_NAME_SYNTAX",
			"Syntax error in the attribute name: %s. Put a name that has a dot in backticks, and double a backtick in it.", name)
	}
	var parts []string
	for rest, more := name, true; more; {
		var part string
		if quoted, ok := strings.CutPrefix(rest, "`"); ok {
			if part, rest, ok = cutQuoted(quoted); !ok || rest != "" && rest[0] != '.' {
				return malformed()
			}
			_, rest, more = strings.Cut(rest, ".")
		} else {
			part, rest, more = strings.Cut(rest, ".")
			if strings.Contains(part, "`") || part == "" && name != "" {
				return malformed()
			}
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func cutQuoted(text string) (part, rest string, closed bool) {
	for {
		before, after, ok := strings.Cut(text, "`")
		part += before
		if !ok || !strings.HasPrefix(after, "`") {
			return part, after, ok
		}
		part, text = part+"`", after[1:]
	}
}

// Named returns the column or star that a name of the DataFrame API stands for.
func Named(o Origin, name string, planID int64) Expr {
	if name == "*" {
		return &Star{Origin: o, PlanID: planID}
	}
	target, star := strings.CutSuffix(name, ".*")
	parts, err := SplitName(target)
	switch {
	case err != nil:
		return &Invalid{Origin: o, Err: err}
	case star:
		return &Star{Origin: o, Target: parts, PlanID: planID}
	}
	return &Attr{Origin: o, Parts: parts, PlanID: planID}
}

// QuoteName returns the parts of a name as Spark SQL, each in backticks.
func QuoteName(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(quoted, ".")
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// QuoteIfNeeded is QuoteName for one part, which stays bare if it can.
func QuoteIfNeeded(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return QuoteName(name)
}
