package conf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// Setting is a setting whose values have the type T.
type Setting[T any] struct {
	*Declaration
	parse func(text string) (value T, ok bool)
}

// Declaration is the part of a setting that does not depend on its type.
type Declaration struct {
	Key, Default string
	// check returns the error for a value that the embedded engine does not take.
	check func(value string) error
}

// declared holds every Setting, by key.
var declared = map[string]*Declaration{}

// In returns the setting's value in a query.
func (s Setting[T]) In(q *Query) T {
	value, ok := s.parse(s.TextIn(q))
	if !ok {
		value, _ = s.parse(s.Default)
	}
	return value
}

// TextIn returns the setting's value in a query as the user wrote it, or else its default.
func (d *Declaration) TextIn(q *Query) string {
	if value, ok := q.Values[d.Key]; ok {
		return value
	}
	return d.Default
}

func declare[T any](key, byDefault string, problem sparkerr.Condition, wanted string, parse func(string) (T, bool)) Setting[T] {
	declared[key] = &Declaration{Key: key, Default: byDefault, check: func(value string) error {
		if _, ok := parse(value); !ok {
			return sparkerr.New("INVALID_CONF_VALUE."+problem, "The value %q of %s is not %s.", value, key, wanted)
		}
		return nil
	}}
	return Setting[T]{declared[key], parse}
}

func text(key, byDefault string) Setting[string] {
	return declare(key, byDefault, "", "", func(value string) (string, bool) { return value, true })
}

func flag(key string, byDefault bool) Setting[bool] {
	return declare(key, strconv.FormatBool(byDefault), "OUT_OF_RANGE_OF_OPTIONS", "true or false", func(value string) (bool, bool) {
		isTrue := strings.EqualFold(value, "true")
		return isTrue, isTrue || strings.EqualFold(value, "false")
	})
}

func integer(key string, byDefault int) Setting[int] {
	return declare(key, strconv.Itoa(byDefault), "TYPE_MISMATCH", "an integer", func(value string) (int, bool) {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		return n, err == nil
	})
}

// choice declares a setting that takes one of a few words, in any letter case. The first is the default.
func choice(key string, words ...string) Setting[string] {
	wanted := "one of " + strings.Join(words, ", ")
	return declare(key, words[0], "OUT_OF_RANGE_OF_OPTIONS", wanted, func(value string) (string, bool) {
		word := strings.ToUpper(value)
		return word, slices.Contains(words, word)
	})
}

// among declares a setting that takes one of a few texts, of which the first is the default. Spark has more.
func among(key string, texts ...string) Setting[string] {
	s := text(key, texts[0])
	s.check = func(value string) error {
		if !slices.Contains(texts, value) {
			return sparkerr.Unsupported("the value %s of the setting %s", value, key)
		}
		return nil
	}
	return s
}

// listOf declares a setting that lists any of a few texts, with commas between them.
func listOf(key string, texts ...string) Setting[string] {
	s := among(key, append([]string{""}, texts...)...)
	one := s.check
	s.check = func(value string) (err error) {
		for item := range strings.SplitSeq(value, ",") {
			err = cmp.Or(err, one(strings.TrimSpace(item)))
		}
		return err
	}
	return s
}

// fixed lets a setting have only its default.
func fixed[T any](s Setting[T]) Setting[T] {
	s.check = func(value string) error {
		if !strings.EqualFold(value, s.Default) {
			return sparkerr.Unsupported("any value but %s for the setting %s", s.Default, s.Key)
		}
		return nil
	}
	return s
}

// anyValue lets a setting have values that only other platforms know, such as auto. They count as its default.
func anyValue[T any](s Setting[T]) Setting[T] {
	s.check = func(string) error { return nil }
	return s
}

// Check refuses a value that the embedded engine does not take, and a setting of Spark SQL that it would ignore.
func Check(key, value string) error {
	if d := declared[key]; d != nil {
		return d.check(value)
	}
	hadoopKey := strings.TrimPrefix(key, "spark.hadoop.")
	if (hadoopKey == "fs.defaultFS" || hadoopKey == "fs.default.name") && !strings.HasPrefix(value, "file:") {
		return sparkerr.Unsupported("any file system but file:/// for the setting %s; give each path its scheme", key)
	}
	if rest, ok := strings.CutPrefix(key, CatalogPrefix); ok && !strings.HasPrefix(rest, "spark_catalog.") {
		if !strings.Contains(rest, ".") && value != "org.apache.iceberg.spark.SparkCatalog" {
			return sparkerr.Unsupported("the catalog class %s", value)
		}
		return nil
	}
	name, isSQL := strings.CutPrefix(key, "spark.sql.")
	if isSQL && !slices.ContainsFunc(tuning, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return sparkerr.Unsupported("the setting %s", key)
	}
	return nil
}
