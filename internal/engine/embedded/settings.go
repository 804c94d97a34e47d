//go:build cgo

package embedded

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	ansiKey          = "spark.sql.ansi.enabled"
	zoneKey          = "spark.sql.session.timeZone"
	caseSensitiveKey = "spark.sql.caseSensitive"
)

var (
	booleans    = []string{"true", "false"}
	rebaseModes = []string{"CORRECTED", "LEGACY", "EXCEPTION"}
)

// supported lists the settings that change what a query does. The first value is the default;
// with only that, any value goes.
var supported = map[string][]string{
	ansiKey:                       booleans,
	caseSensitiveKey:              {"false", "true"},
	"spark.sql.mapKeyDedupPolicy": {"EXCEPTION", "LAST_WIN"},
	"spark.sql.sources.partitionOverwriteMode":       {"STATIC", "DYNAMIC"},
	"spark.sql.parquet.datetimeRebaseModeInRead":     rebaseModes,
	"spark.sql.parquet.int96RebaseModeInRead":        rebaseModes,
	"spark.sql.avro.datetimeRebaseModeInRead":        rebaseModes,
	"spark.sql.files.ignoreInvalidPartitionPaths":    {"false", "true"},
	"spark.sql.parquet.mergeSchema":                  {"false", "true"},
	"spark.sql.parquet.compression.codec":            {"snappy"},
	"spark.sql.files.maxRecordsPerFile":              {"0"},
	"spark.sql.columnNameOfCorruptRecord":            {"_corrupt_record"},
	"spark.sql.parquet.inferTimestampNTZ.enabled":    booleans,
	"spark.sql.legacy.parquet.nanosAsLong":           {"false", "true"},
	"spark.sql.legacy.sizeOfNull":                    booleans,
	"spark.sql.csv.parser.columnPruning.enabled":     booleans,
	"spark.sql.avro.compression.codec":               {"snappy"},
	"spark.sql.decimalOperations.allowPrecisionLoss": booleans,
	warehouseKey:                       {"spark-warehouse"},
	"spark.sql.cteRecursionLevelLimit": {"100"},
}

// fixed holds the settings that can have only Spark's default.
var fixed = map[string]string{
	"spark.sql.timestampType":                                "TIMESTAMP_LTZ",
	"spark.sql.catalogImplementation":                        "in-memory",
	"spark.sql.storeAssignmentPolicy":                        "ANSI",
	"spark.sql.legacy.timeParserPolicy":                      "CORRECTED",
	"spark.sql.crossJoin.enabled":                            "true",
	"spark.sql.files.ignoreCorruptFiles":                     "false",
	"spark.sql.files.ignoreMissingFiles":                     "false",
	"spark.sql.parquet.binaryAsString":                       "false",
	"spark.sql.parquet.writeLegacyFormat":                    "false",
	"spark.sql.parquet.datetimeRebaseModeInWrite":            "CORRECTED",
	"spark.sql.parquet.int96RebaseModeInWrite":               "CORRECTED",
	"spark.sql.parquet.outputTimestampType":                  "TIMESTAMP_MICROS",
	"spark.sql.avro.datetimeRebaseModeInWrite":               "CORRECTED",
	"spark.sql.jsonGenerator.ignoreNullFields":               "true",
	"spark.sql.sources.partitionColumnTypeInference.enabled": "true",
	"spark.sql.sources.default":                              "parquet",
}

// tuning lists the prefixes of Spark's SQL settings that cannot change a result.
var tuning = []string{
	"adaptive.", "autoBroadcastJoinThreshold", "broadcastTimeout", "cbo.", "codegen.", "debug.", "execution.",
	"files.maxPartitionBytes", "files.minPartitionNum", "files.openCostInBytes", "inMemoryColumnarStorage.", "join.",
	"leafNodeDefaultParallelism", "optimizer.", "parquet.enableVectorizedReader", "parquet.filterPushdown", "repl.",
	"shuffle.", "statistics.", "ui.", "connect.", "pyspark.", "session.localRelation",
	"constraintPropagation.", "files.maxPartitionNum", "maxPlanStringLength", "sources.bucketing.enabled", "sources.bucketing.autoBucketedScan.",
	// These belong to what is refused where it is used.
	"hive.", "orc.", "streaming.",
}

// defaultFSKeys has Hadoop's names for the file system of the paths that have no scheme.
var defaultFSKeys = []string{"fs.defaultFS", "fs.default.name"}

// settings is a checked set of values. It does not change.
type settings struct {
	values map[string]string
	parsed conf.Query
}

func newSettings(values map[string]string) (*settings, error) {
	s := &settings{values: maps.Clone(values)}
	for key, value := range values {
		if err := checkSetting(key, value); err != nil {
			return nil, err
		}
	}
	zoneName, _ := s.get(zoneKey)
	zone, err := datetime.LoadZone(zoneName)
	if err != nil {
		return nil, sparkerr.New("INVALID_CONF_VALUE.TIME_ZONE", "The value %q of %s is not a time zone.", zoneName, zoneKey)
	}
	s.parsed = conf.Query{ANSI: s.isTrue(ansiKey), CaseSensitive: s.isTrue(caseSensitiveKey), Zone: zone, Values: s.values}
	return s, nil
}

func checkSetting(key, value string) error {
	name, isSQL := strings.CutPrefix(key, "spark.sql.")
	choices, known := supported[key]
	switch only, isFixed := fixed[key]; {
	case slices.Contains(defaultFSKeys, strings.TrimPrefix(key, "spark.hadoop.")) && !strings.HasPrefix(value, "file:"):
		return sparkerr.Unsupported("any file system but file:/// for the setting %s; give each path its scheme", key)
	case isFixed && strings.EqualFold(value, only):
		return nil
	case isFixed:
		return sparkerr.Unsupported("any value but %s for the setting %s", only, key)
	case len(choices) > 1 && !slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) }):
		return sparkerr.New("INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS", "The value %q of %s is not one of %s.", value, key, strings.Join(choices, ", "))
	case known || key == zoneKey || !isSQL || slices.ContainsFunc(tuning, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return nil
	}
	return sparkerr.Unsupported("the setting %s", key)
}

// get returns a setting's value, or else its default.
func (s *settings) get(key string) (string, bool) {
	if value, ok := s.values[key]; ok {
		return value, true
	}
	if key == zoneKey {
		return localZone(), true
	}
	if choices, ok := supported[key]; ok {
		return choices[0], true
	}
	value, ok := fixed[key]
	return value, ok
}

func (s *settings) isTrue(key string) bool {
	value, _ := s.get(key)
	return strings.EqualFold(value, "true")
}

// localZone returns the name of the machine's time zone, which is Spark's default too.
// Go's time.Local does not tell its name.
func localZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, region, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = region
	}
	if name = strings.TrimPrefix(name, ":"); name != "" {
		if _, err := datetime.LoadZone(name); err == nil {
			return name
		}
	}
	if _, offset := time.Now().Zone(); offset != 0 {
		return time.Now().Format("-07:00")
	}
	return "UTC"
}

func (s *settings) snapshot() *conf.Query {
	snapshot := s.parsed
	snapshot.Now = time.Now()
	return &snapshot
}

// change replaces the session's settings with a changed copy.
func (s *session) change(edit func(values map[string]string)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := map[string]string{}
	maps.Copy(values, s.settings.values)
	edit(values)
	changed, err := newSettings(values)
	if err == nil {
		s.settings = changed
	}
	return err
}
