package sparkerr

// These are the conditions that programs most often handle. Each is followed by the [Error.Params] that it has on both
// engines, in Spark's spelling: names are in backticks, and types in double quotes. Any other can be written as Condition("NAME").
const (
	ParseSyntax        Condition = "PARSE_SYNTAX_ERROR"           // error
	UnresolvedColumn   Condition = "UNRESOLVED_COLUMN"            // objectName
	UnresolvedFunction Condition = "UNRESOLVED_ROUTINE"           // routineName
	AmbiguousReference Condition = "AMBIGUOUS_REFERENCE"          // name
	FieldNotFound      Condition = "FIELD_NOT_FOUND"              // fieldName
	ColumnExists       Condition = "COLUMN_ALREADY_EXISTS"        // columnName
	TableNotFound      Condition = "TABLE_OR_VIEW_NOT_FOUND"      // relationName
	TableExists        Condition = "TABLE_OR_VIEW_ALREADY_EXISTS" // relationName
	SchemaNotFound     Condition = "SCHEMA_NOT_FOUND"             // schemaName
	UnboundParameter   Condition = "UNBOUND_SQL_PARAMETER"        // name
	WrongNumArgs       Condition = "WRONG_NUM_ARGS"               // functionName
	TypeMismatch       Condition = "DATATYPE_MISMATCH"
	MissingAggregation Condition = "MISSING_AGGREGATION" // expression

	PathNotFound    Condition = "PATH_NOT_FOUND"      // path
	PathExists      Condition = "PATH_ALREADY_EXISTS" // outputPath
	ReadFailed      Condition = "FAILED_READ_FILE"    // path
	MalformedRecord Condition = "MALFORMED_RECORD_IN_PARSING"
	WriteFailed     Condition = "TASK_WRITE_FAILED"
	DatabaseFailed  Condition = "FAILED_JDBC"

	InvalidCast        Condition = "CAST_INVALID_INPUT" // expression, sourceType, targetType
	CastOverflow       Condition = "CAST_OVERFLOW"
	ArithmeticOverflow Condition = "ARITHMETIC_OVERFLOW"
	DivideByZero       Condition = "DIVIDE_BY_ZERO"
	InvalidArrayIndex  Condition = "INVALID_ARRAY_INDEX"   // indexValue, arraySize
	UserRaised         Condition = "USER_RAISED_EXCEPTION" // errorMessage
	FunctionFailed     Condition = "FAILED_EXECUTE_UDF"    // functionName, reason

	OutOfMemory Condition = "UNABLE_TO_ACQUIRE_MEMORY"
	// Forbidden is the answer of a restricted session.
	Forbidden Condition = "FORBIDDEN_IN_RESTRICTED_SESSION"
)
