package formats

import (
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/suggest"
	"github.com/iskra-data/iskra/sparkerr"
)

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

	rowTag rootTag declaration arrayElementName attributePrefix valueTag excludeAttribute ignoreNamespace
	ignoreSurroundingSpaces wildcardColName indent validateName rowValidationXSDPath useLegacyXMLParser

	avroSchema avroSchemaUrl ignoreExtension positionalFieldMatching recordName recordNamespace recursiveFieldMaxDepth
	enableStableIdentifiersForUnionType stableIdentifierPrefixForUnionType

	columnTypes decimalSeparator summaryRows sheet range dataAddress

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

// CheckInsertOptions is for insertInto a table of files, where Spark passes over the writer's options.
func CheckInsertOptions(given map[string]string, overwrites bool) error {
	// With this one, that deletes the partitions that the user meant to keep.
	if _, ok := given["partitionoverwritemode"]; ok {
		return sparkerr.Unsupported(
			"the option partitionOverwriteMode on insertInto, where Spark ignores it; set spark.sql.sources.partitionOverwriteMode")
	} else if overwrites {
		return CheckOverwrite(given)
	}
	return nil
}

// CheckReadOptions lets Spark's spellings pass over an unknown option, as Spark does, but not over one of Load's.
func CheckReadOptions(read *plan.Read) error {
	if read.Detect {
		return CheckOptions(read.Options)
	}
	return RefuseLoadOptions(read.Options)
}

func RefuseLoadOptions(o format.Options) error {
	for _, name := range []string{"columnTypes", "decimalSeparator", "summaryRows"} {
		if o.Has(name) {
			return sparkerr.New("INVALID_OPTIONS", "The option %s is for Load. Give it to Loader, or in SQL write "+
				"FROM 'path' WITH (%[1]s = …).", name)
		}
	}
	return nil
}
