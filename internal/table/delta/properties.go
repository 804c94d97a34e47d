package delta

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	mappingProperty     = "delta.columnMapping.mode"
	maxColumnIDProperty = "delta.columnMapping.maxColumnId"
	feedProperty        = "delta.enableChangeDataFeed"
	vectorsProperty     = "delta.enableDeletionVectors"
	wideningProperty    = "delta.enableTypeWidening"
	timestampsProperty  = "delta.enableInCommitTimestamps"
	timestampsSince     = "delta.inCommitTimestampEnablement"
	retentionProperty   = "delta.deletedFileRetentionDuration"
	manifestProperty    = "delta.compatibility.symlinkFormatManifest.enabled"
	constraintPrefix    = "delta.constraints."
	featurePrefix       = "delta.feature."
)

const (
	boolean  = `true|false`
	whole    = `[1-9]\d{0,8}`
	duration = `(interval +)?(\d{1,6} +(week|day|hour|minute|second|millisecond)s? *)+`
)

// properties has the pattern of the values of each that a user may set. Many only tune Spark.
var properties = map[string]string{
	mappingProperty: "none|name|id", feedProperty: boolean, vectorsProperty: boolean,
	wideningProperty: boolean, timestampsProperty: boolean,
	retentionProperty: duration, "delta.appendOnly": boolean, "delta.minReaderVersion": "[1-3]", "delta.minWriterVersion": "[1-7]",
	"delta.checkpointInterval": whole, "delta.checkpointPolicy": "classic|v2", "delta.isolationLevel": "Serializable|WriteSerializable",
	"delta.checkpoint.writeStatsAsJson": boolean, "delta.checkpoint.writeStatsAsStruct": boolean,
	"delta.dataSkippingNumIndexedCols": `-1|\d{1,9}`, "delta.dataSkippingStatsColumns": ".*", "delta.targetFileSize": `\d+ *[kmg]?b?`,
	"delta.parquet.compression.codec": "none|uncompressed|snappy|gzip|lz4|lz4_raw|zstd",

	"delta.logRetentionDuration": duration, "delta.checkpointRetentionDuration": duration,
	"delta.setTransactionRetentionDuration": duration,
	"delta.enableExpiredLogCleanup":         boolean, "delta.randomizeFilePrefixes": boolean, "delta.randomPrefixLength": whole,
	"delta.autoOptimize.optimizeWrite": boolean, "delta.autoOptimize.autoCompact": ".*", "delta.tuneFileSizesForRewrites": boolean,
}

// refusedProperties may only be false, or empty.
var refusedProperties = []string{manifestProperty, "delta.enableRowTracking", "delta.universalFormat.enabledFormats",
	"delta.enableIcebergCompatV1", "delta.enableIcebergCompatV2", "delta.enableVariantShredding"}

// checkProperty returns a property in Delta's own spelling.
func checkProperty(key, value string) (string, string, error) {
	lower := strings.ToLower(key)
	same := func(known string) bool { return strings.EqualFold(known, key) }
	if name, ok := strings.CutPrefix(lower, featurePrefix); ok {
		for known := range features {
			if strings.EqualFold(known, name) && (strings.EqualFold(value, "supported") || strings.EqualFold(value, "enabled")) {
				return featurePrefix + known, "supported", nil
			}
		}
		return "", "", sparkerr.New("DELTA_UNSUPPORTED_FEATURES_IN_CONFIG",
			"iskra does not support the table feature %s at %q.", key, value)
	}
	switch i := slices.IndexFunc(refusedProperties, same); {
	case !strings.HasPrefix(lower, "delta."):
		return key, value, nil
	case strings.HasPrefix(lower, constraintPrefix):
		return "", "", sparkerr.New("DELTA_CANNOT_MODIFY_TABLE_PROPERTY", "Use ALTER TABLE … ADD CONSTRAINT in the place of %s.", key)
	case i >= 0 && (value == "" || strings.EqualFold(value, "false")):
		return refusedProperties[i], strings.ToLower(value), nil
	case i >= 0:
		return "", "", sparkerr.Unsupported("the table property %s", key)
	}
	for known, pattern := range properties {
		if !same(known) {
			continue
		} else if !regexp.MustCompile("(?is)^(" + pattern + ")$").MatchString(value) {
			return "", "", sparkerr.New("INVALID_PROPERTY_VALUE", "%q is not a value of the table property %s.", value, known)
		} else if pattern == boolean || known == mappingProperty {
			value = strings.ToLower(value)
		}
		return known, value, nil
	}
	return "", "", sparkerr.New("DELTA_UNKNOWN_CONFIGURATION", "Unknown configuration was specified: %s.", key)
}

// copy also fills in what the protocol requires.
func (m *metadata) copy() *metadata {
	c := *m
	c.Properties, c.Format.Options, c.PartitionColumns = map[string]string{}, map[string]string{}, append([]string{}, m.PartitionColumns...)
	maps.Copy(c.Properties, m.Properties)
	maps.Copy(c.Format.Options, m.Format.Options)
	return &c
}

func (m *metadata) enables(property string) bool {
	return strings.EqualFold(m.Properties[property], "true")
}

func (m *metadata) hasFeed() bool {
	return m.enables(feedProperty) || m.enables("delta.enableChangeDataCapture")
}

func (m *metadata) mapping() string {
	return cmp.Or(strings.ToLower(m.Properties[mappingProperty]), "none")
}

func (m *metadata) number(property string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(m.Properties[property], 10, 64); err == nil {
		return n
	}
	return otherwise
}

func (m *metadata) fileBytes() int64 {
	if n, err := units.RAMInBytes(m.Properties["delta.targetFileSize"]); err == nil && n > 0 {
		return n
	}
	return 128 << 20
}

// retention is how long a removed file must stay, for the readers of older versions.
func (m *metadata) retention() (total time.Duration, _ error) {
	text := strings.ToLower(strings.TrimSpace(cmp.Or(m.Properties[retentionProperty], "1 week")))
	if !regexp.MustCompile("^(" + duration + ")$").MatchString(text) {
		return 0, sparkerr.Unsupported("the value %q of the table property %s", text, retentionProperty)
	}
	const century = 100 * 365 * 24 * time.Hour
	unit := map[string]time.Duration{"week": 7 * 24 * time.Hour, "day": 24 * time.Hour, "hour": time.Hour,
		"minute": time.Minute, "second": time.Second, "millisecond": time.Millisecond}
	for _, match := range regexp.MustCompile(`(\d+) +([a-z]+)`).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1])
		each := unit[strings.TrimSuffix(match[2], "s")]
		total = min(century, total+min(time.Duration(n), century/each)*each)
	}
	return total, nil
}

// neededFeatures returns those that the properties and the schema use.
func neededFeatures(m *metadata, schema *types.Struct, clustered bool) (needed []string) {
	hasNote := func(key string) bool {
		return anyField(schema, func(f types.Field) bool { return notesOf(f)[key] != nil })
	}
	hasConstraint := slices.ContainsFunc(slices.Collect(maps.Keys(m.Properties)), func(key string) bool {
		return strings.HasPrefix(key, constraintPrefix)
	})
	for name, used := range map[string]bool{
		"appendOnly": m.enables("delta.appendOnly"), "checkConstraints": hasConstraint, "changeDataFeed": m.hasFeed(),
		"invariants":       hasNote(invariantKey) || anyField(schema, func(f types.Field) bool { return !f.Nullable }),
		"generatedColumns": hasNote(generationKey), "allowColumnDefaults": hasNote(parser.DefaultKey),
		"identityColumns": hasNote(identityPrefix + "start"), "columnMapping": m.mapping() != "none",
		"deletionVectors": m.enables(vectorsProperty), "inCommitTimestamp": m.enables(timestampsProperty),
		"timestampNtz": coerce.Contains(schema, func(t types.Type) bool { return t == types.TimestampNTZ }),
		"variantType":  coerce.Has(schema, types.Variant),
		"v2Checkpoint": strings.EqualFold(m.Properties["delta.checkpointPolicy"], "v2"),
		"clustering":   clustered, "domainMetadata": clustered,
	} {
		if used {
			needed = append(needed, name)
		}
	}
	return needed
}
