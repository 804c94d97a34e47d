package source

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/suggest"
	"github.com/iskra-data/iskra/sparkerr"
)

// options is the options of a read or write, by lower-case name.
type options map[string]string

func (o options) get(name string) string {
	if len(o) == 0 {
		return ""
	}
	return o[strings.ToLower(name)]
}

func (o options) has(name string) bool {
	if len(o) == 0 {
		return false
	}
	_, ok := o[strings.ToLower(name)]
	return ok
}

// orSetting returns an option, or where it is not given, a setting of the session.
func (o options) orSetting(name string, env Env, key string) string {
	if o.has(name) {
		return o.get(name)
	}
	return env.Conf.Values[key]
}

// flag reads the value of a boolean option, which is false if empty.
func flag(name, value string) (bool, error) {
	if value == "" || strings.EqualFold(value, "false") || strings.EqualFold(value, "true") {
		return strings.EqualFold(value, "true"), nil
	}
	return false, record.InvalidOption(name, value, "true or false")
}

// settingIs reports whether a boolean setting has been set to value.
func settingIs(env Env, key string, value bool) bool {
	return strings.EqualFold(env.Conf.Values[key], strconv.FormatBool(value))
}

// knownOptions has the options of Spark's file formats, and Load's. Programs often give one format those
// of another, such as header for Parquet, so they are one list.
var knownOptions = strings.Fields(`
	path paths basePath pathGlobFilter recursiveFileLookup modifiedBefore modifiedAfter timeZone
	ignoreCorruptFiles ignoreMissingFiles ignoreInvalidPartitionPaths
	compression codec extension maxRecordsPerFile partitionOverwriteMode mergeSchema datetimeRebaseMode int96RebaseMode

	mode columnNameOfCorruptRecord encoding charset lineSep multiLine locale samplingRatio singleVariantColumn wholetext
	dateFormat timestampFormat timestampNTZFormat timeFormat enableDateTimeParsingFallback

	sep delimiter quote escape charToEscapeQuoteEscaping comment unescapedQuoteHandling header inferSchema preferDate
	enforceSchema ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace maxCharsPerColumn maxColumns inputBufferSize
	columnPruning nullValue emptyValue nanValue positiveInf negativeInf quoteAll escapeQuotes

	allowComments allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros allowNonNumericNumbers
	allowBackslashEscapingAnyCharacter allowUnquotedControlChars primitivesAsString prefersDecimal inferTimestamp
	dropFieldIfAllNull ignoreNullFields pretty writeNonAsciiCharacterAsCodePoint useUnsafeRow

	avroSchema avroSchemaUrl ignoreExtension positionalFieldMatching recordName recordNamespace recursiveFieldMaxDepth
	enableStableIdentifiersForUnionType stableIdentifierPrefixForUnionType

	decimalSeparator summaryRows

	overwriteSchema optimizeWrite userMetadata checkpointLocation truncate`)

// hadoopPrefixes start the options that Spark hands on to Hadoop and Parquet's writer.
var hadoopPrefixes = []string{"fs.", "io.", "dfs.", "parquet.", "avro.", "mapreduce.", "mapred."}

// CheckOptions refuses an option that no format has, and suggests the one that was meant.
func CheckOptions(given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if slices.ContainsFunc(knownOptions, func(known string) bool { return strings.EqualFold(known, name) }) ||
			slices.ContainsFunc(hadoopPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			continue
		}
		if name == "replacewhere" {
			return sparkerr.New("INVALID_OPTIONS", "The option replaceWhere is for Delta Lake, and would not limit an "+
				"overwrite of files. To replace only the partitions that get rows, set partitionOverwriteMode to dynamic.")
		}
		// A setting's name, such as spark.sql.sources.partitionOverwriteMode, ends in that of its option.
		meant := suggest.Closest(name[strings.LastIndexByte(name, '.')+1:], knownOptions, 1)[0]
		return sparkerr.New("INVALID_OPTIONS", "Files have no option %.100q. Did you mean %s?", name, meant)
	}
	return nil
}

// CheckOverwrite refuses the options of a write that deletes, if one could have been meant to keep some rows.
func CheckOverwrite(given map[string]string) error {
	switch mode := given["mode"]; strings.ToLower(mode) {
	case "append", "ignore", "error", "errorifexists":
		return sparkerr.New("INVALID_OPTIONS", "The write overwrites, but its option mode is %s. An option sets no save mode.", mode)
	}
	return CheckOptions(given)
}

// checkReadOptions lets Spark's spellings pass over an unknown option, as Spark does, but not over one of Load's.
func checkReadOptions(read *plan.Read) error {
	if read.Detect {
		return CheckOptions(read.Options)
	}
	return refuseLoadOptions(read.Options)
}

func refuseLoadOptions(o options) error {
	for _, name := range []string{"decimalSeparator", "summaryRows"} {
		if o.has(name) {
			return sparkerr.New("INVALID_OPTIONS", "The option %s is for Load. Give it to Loader, or in SQL write "+
				"FROM 'path' WITH (%[1]s = …).", name)
		}
	}
	return nil
}

// storeOptions returns those options that are settings of a file system, such as fs.s3a.endpoint.
func storeOptions(given map[string]string) (found map[string]string) {
	for name, value := range given {
		if strings.HasPrefix(name, "fs.") {
			if found == nil {
				found = map[string]string{}
			}
			found[name] = value
		}
	}
	return found
}

// StoreSettings returns the settings for the file system of a read or write, whose options override the session's.
func StoreSettings(session, given map[string]string) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, session)
	maps.Copy(settings, storeOptions(given))
	return settings
}

func (env Env) withStoreOptions(given options) (Env, error) {
	if storeOptions(given) == nil {
		return env, nil
	}
	if name := cmp.Or(given.get("fs.defaultFS"), given.get("fs.default.name"), "file:"); !strings.HasPrefix(name, "file:") {
		return env, sparkerr.Unsupported("any file system but file:/// for the option fs.defaultFS; give each path its scheme")
	}
	own := *env.Conf
	own.Values = StoreSettings(own.Values, given)
	// The same path can name other files on another endpoint.
	env.Conf, env.lookups = &own, nil
	return env, nil
}
