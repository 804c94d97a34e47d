package conf

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/types"
)

// This file declares each setting that iskra reads, with its type and Spark's default.

var rebaseModes = []string{"CORRECTED", "LEGACY", "EXCEPTION"}

// The settings of expressions and queries.
var (
	ANSI          = flag("spark.sql.ansi.enabled", true)
	CaseSensitive = flag("spark.sql.caseSensitive", false)
	// TimeZone defaults to the machine's. Read it as [Query.Zone].
	TimeZone              = text("spark.sql.session.timeZone", "")
	MapKeyDedupPolicy     = choice("spark.sql.mapKeyDedupPolicy", "EXCEPTION", "LAST_WIN")
	SizeOfNull            = flag("spark.sql.legacy.sizeOfNull", true)
	AllowPrecisionLoss    = flag("spark.sql.decimalOperations.allowPrecisionLoss", true)
	FailAmbiguousSelfJoin = flag("spark.sql.analyzer.failAmbiguousSelfJoin", true)
	Substitute            = flag("spark.sql.variable.substitute", true)
	TimeEnabled           = flag("spark.sql.timeType.enabled", false)
	TimeParserPolicy      = choice("spark.sql.legacy.timeParserPolicy", "CORRECTED", "LEGACY", "EXCEPTION")
	TimestampType         = choice("spark.sql.timestampType", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ")
	RecursionLevels       = integer("spark.sql.cteRecursionLevelLimit", 100)
	ShufflePartitions     = anyValue(integer("spark.sql.shuffle.partitions", 200))
	Adaptive              = anyValue(flag("spark.sql.adaptive.enabled", true))
	ArrowBatchRows        = integer("spark.sql.execution.arrow.maxRecordsPerBatch", 10_000)
	Warehouse             = text("spark.sql.warehouse.dir", "spark-warehouse")
)

// The settings of files.
var (
	PartitionOverwriteMode      = choice("spark.sql.sources.partitionOverwriteMode", "STATIC", "DYNAMIC")
	IgnoreInvalidPartitionPaths = flag("spark.sql.files.ignoreInvalidPartitionPaths", false)
	MaxRecordsPerFile           = integer("spark.sql.files.maxRecordsPerFile", 0)
	CorruptRecordColumn         = text("spark.sql.columnNameOfCorruptRecord", "_corrupt_record")
	CSVColumnPruning            = flag("spark.sql.csv.parser.columnPruning.enabled", true)

	ParquetCompression    = text("spark.sql.parquet.compression.codec", "snappy")
	ParquetMergeSchema    = flag("spark.sql.parquet.mergeSchema", false)
	ParquetInferNTZ       = flag("spark.sql.parquet.inferTimestampNTZ.enabled", true)
	ParquetNanosAsLong    = flag("spark.sql.legacy.parquet.nanosAsLong", false)
	ParquetDatetimeRebase = choice("spark.sql.parquet.datetimeRebaseModeInRead", rebaseModes...)
	ParquetINT96Rebase    = choice("spark.sql.parquet.int96RebaseModeInRead", rebaseModes...)

	AvroCompression    = text("spark.sql.avro.compression.codec", "snappy")
	AvroDatetimeRebase = choice("spark.sql.avro.datetimeRebaseModeInRead", rebaseModes...)
)

// The settings of Delta Lake. Its other ones tune Spark, or are read by prefix.
var (
	DeltaAutoMerge          = flag("spark.databricks.delta.schema.autoMerge.enabled", false)
	DeltaChecksReplaceWhere = flag("spark.databricks.delta.replaceWhere.constraintCheck.enabled", true)
	DeltaChecksRetention    = flag("spark.databricks.delta.retentionDurationCheck.enabled", true)
	DeltaUserMetadata       = text("spark.databricks.delta.commitInfo.userMetadata", "")
	DeltaAppID              = text("spark.databricks.delta.write.txnAppId", "")
	DeltaAppVersion         = text("spark.databricks.delta.write.txnVersion", "")
	_                       = fixed(flag("spark.databricks.delta.write.txnVersion.autoReset.enabled", false))
	_                       = fixed(flag("spark.databricks.delta.changeDataFeed.timestampOutOfRange.enabled", false))
)

// iskra's own settings.
var (
	// ReadMode is the default of the read option mode.
	ReadMode = text("spark.iskra.read.mode", "")
	// ExcludedRules lists the optimizer's rules that are turned off, with commas between them. * stands for all.
	ExcludedRules = text("spark.iskra.optimizer.excludedRules", "")
	// PurePython declares that Python row functions are pure, so that their results may be remembered.
	PurePython = flag("spark.iskra.python.pureFunctions", false)
	// SnakeCase has the columns of Go's struct fields named so.
	SnakeCase = flag("spark.iskra.go.snakeCase", false)
	// StandardInput, if set, is the file that the path - stands for.
	StandardInput = text("spark.iskra.standardInput", "")
	// WorkingDirectory, if set, replaces the process's as the start of relative paths.
	WorkingDirectory = text("spark.iskra.workingDirectory", "")
	// LocalPartitions, unless it is 0, is how many partitions Spark would make of local rows. The groups of
	// a small input then come in the order that Spark's shuffle leaves them in.
	LocalPartitions = integer("spark.iskra.localPartitions", 0)
	// LocalWorkers runs Go functions in worker processes, as a cluster does.
	LocalWorkers = flag("spark.iskra.localWorkers", false)
)

// The embedded engine takes only the default for these. A cluster takes any value.
var (
	DefaultFormat       = fixed(text("spark.sql.sources.default", "parquet"))
	InferPartitionTypes = fixed(flag("spark.sql.sources.partitionColumnTypeInference.enabled", true))
)

// The settings of catalogs.
var (
	// CatalogKind at hive keeps the catalog in the Warehouse.
	CatalogKind    = among("spark.sql.catalogImplementation", "in-memory", "hive")
	DefaultCatalog = text("spark.sql.defaultCatalog", "spark_catalog")
	// What these bring to Spark is always there.
	_ = listOf("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension",
		"org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
	_ = listOf(CatalogPrefix+"spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog",
		"org.apache.iceberg.spark.SparkSessionCatalog")
	_ = among(CatalogPrefix+"spark_catalog.type", "hive")
)

// CatalogPrefix and a name give the class of a catalog, and with a further dot its options.
const CatalogPrefix = "spark.sql.catalog."

// HasCatalog reports whether the settings have an Iceberg catalog of some name.
func (q *Query) HasCatalog(name string) bool {
	return q.Values[CatalogPrefix+name] != "" && name != "spark_catalog" && !strings.Contains(name, ".")
}

// Only the default is supported for these, so nothing reads them.
var _ = []any{
	fixed(text("spark.sql.storeAssignmentPolicy", "ANSI")),
	fixed(flag("spark.sql.crossJoin.enabled", true)),
	fixed(flag("spark.sql.files.ignoreCorruptFiles", false)),
	fixed(flag("spark.sql.files.ignoreMissingFiles", false)),
	fixed(flag("spark.sql.parquet.binaryAsString", false)),
	fixed(flag("spark.sql.parquet.writeLegacyFormat", false)),
	fixed(text("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")),
	fixed(text("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED")),
	fixed(text("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")),
	fixed(text("spark.sql.avro.datetimeRebaseModeInWrite", "CORRECTED")),
	fixed(flag("spark.sql.jsonGenerator.ignoreNullFields", true)),
}

// tuning lists the prefixes, after spark.sql., of the settings that cannot change a result. They take any value.
var tuning = []string{
	"adaptive.", "autoBroadcastJoinThreshold", "broadcastTimeout", "cbo.", "codegen.", "debug.", "execution.",
	"files.maxPartitionBytes", "files.minPartitionNum", "files.openCostInBytes", "inMemoryColumnarStorage.", "join.",
	"leafNodeDefaultParallelism", "optimizer.", "parquet.enableVectorizedReader", "parquet.filterPushdown", "repl.",
	"shuffle.", "statistics.", "ui.", "connect.", "pyspark.", "session.localRelation", "constraintPropagation.",
	"files.maxPartitionNum", "maxPlanStringLength", "sources.bucketing.enabled", "sources.bucketing.autoBucketedScan.",
	"sources.parallelPartitionDiscovery.", "iceberg.vectorization.",
	// These belong to features that are refused where they are used.
	"hive.", "orc.", "streaming.",
}

// PythonBatchRows returns the most rows in a batch for a Python function.
func (q *Query) PythonBatchRows() int {
	if n := ArrowBatchRows.In(q); n > 0 {
		return n
	}
	return 10_000
}

// Patterns returns old if datetime patterns are those of Spark 2, and otherwise the current dialect.
func (q *Query) Patterns(old datetime.Dialect) datetime.Dialect {
	if strings.EqualFold(TimeParserPolicy.In(q), "LEGACY") {
		return old
	}
	return datetime.Current
}

// Timestamp returns the type that the word TIMESTAMP stands for.
func (q *Query) Timestamp() types.Atomic {
	if strings.EqualFold(TimestampType.In(q), "TIMESTAMP_NTZ") {
		return types.TimestampNTZ
	}
	return types.Timestamp
}
