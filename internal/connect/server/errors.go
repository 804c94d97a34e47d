package server

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/userfn/python"
	"github.com/iskra-data/iskra/sparkerr"
)

// exceptions gives the JVM class that picks the client's exception, for each condition that does
// not follow the rule in exceptionOf. A condition also stands for its sub-conditions.
var exceptions = [...]struct{ class, conditions string }{
	{"org.apache.spark.sql.connect.common.InvalidPlanInput", string(connect.InvalidPlan)},
	{"java.lang.UnsupportedOperationException", string(sparkerr.NotSupported) + ` UNSUPPORTED_ARROWTYPE
		DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE
		DELTA_CANNOT_MODIFY_APPEND_ONLY`},
	{"io.delta.exceptions.ConcurrentAppendException", "DELTA_CONCURRENT_APPEND"},
	{"io.delta.exceptions.ConcurrentDeleteReadException", "DELTA_CONCURRENT_DELETE_READ"},
	{"io.delta.exceptions.ConcurrentDeleteDeleteException", "DELTA_CONCURRENT_DELETE_DELETE"},
	{"io.delta.exceptions.ConcurrentTransactionException", "DELTA_CONCURRENT_TRANSACTION"},
	{"io.delta.exceptions.ConcurrentWriteException", "DELTA_CONCURRENT_WRITE"},
	{"io.delta.exceptions.MetadataChangedException", "DELTA_METADATA_CHANGED"},
	{"io.delta.exceptions.ProtocolChangedException", "DELTA_PROTOCOL_CHANGED"},
	{"org.apache.spark.sql.catalyst.parser.ParseException", `PARSE_SYNTAX_ERROR PARSE_EMPTY_STATEMENT UNSUPPORTED_DATATYPE
		INVALID_TYPED_LITERAL UNSUPPORTED_TYPED_LITERAL INVALID_SET_SYNTAX INVALID_IDENTIFIER UNCLOSED_BRACKETED_COMMENT DUPLICATE_KEY
		DUPLICATED_CTE_NAMES DUPLICATE_CLAUSES INCOMPLETE_TYPE_DEFINITION DATATYPE_MISSING_SIZE INVALID_NUMERIC_LITERAL_RANGE
		FAILED_TO_PARSE_TOO_COMPLEX INVALID_ESC INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE
		_LEGACY_ERROR_TEMP_0032 _LEGACY_ERROR_TEMP_0035`},
	{"org.apache.spark.sql.AnalysisException", "INVALID_PARAMETER_VALUE.ZERO_INDEX INVALID_PARAMETER_VALUE.BINARY_FORMAT"},
	{"java.lang.ArithmeticException", `DIVIDE_BY_ZERO REMAINDER_BY_ZERO INTERVAL_DIVIDED_BY_ZERO ARITHMETIC_OVERFLOW CAST_OVERFLOW
		BINARY_ARITHMETIC_OVERFLOW CAST_OVERFLOW_IN_TABLE_INSERT INTERVAL_ARITHMETIC_OVERFLOW NUMERIC_VALUE_OUT_OF_RANGE DATETIME_OVERFLOW
		DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION NUMERIC_OUT_OF_SUPPORTED_RANGE`},
	{"java.lang.ArrayIndexOutOfBoundsException", "INVALID_ARRAY_INDEX INVALID_ARRAY_INDEX_IN_ELEMENT_AT INVALID_BITMAP_POSITION"},
	{"java.time.DateTimeException", `CANNOT_PARSE_TIMESTAMP DATETIME_FIELD_OUT_OF_BOUNDS INVALID_FRACTION_OF_SECOND INVALID_TIMEZONE`},
	{"java.lang.IllegalArgumentException", string(plan.IllegalArgument) + ` INVALID_CONF_VALUE INVALID_FORMAT.MISMATCH_INPUT
		INVALID_INTERVAL_FORMAT ILLEGAL_DAY_OF_WEEK CONVERSION_INVALID_INPUT INVALID_URL CANNOT_DECODE_URL
		INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER
		INVALID_PARAMETER_VALUE.CHARSET INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE UNRECOGNIZED_STATISTIC INVALID_UTF8_STRING`},
	{"org.apache.spark.SparkUpgradeException", "INCONSISTENT_BEHAVIOR_CROSS_VERSION"},
	{"org.apache.spark.SparkNoSuchElementException", "SQL_CONF_NOT_FOUND"},
	{"org.apache.spark.SparkRuntimeException", `USER_RAISED_EXCEPTION DUPLICATED_MAP_KEY NULL_MAP_KEY NOT_NULL_ASSERT_VIOLATION
		LOCATION_ALREADY_EXISTS INVALID_INDEX_OF_ZERO COLLECTION_SIZE_LIMIT_EXCEEDED SCALAR_SUBQUERY_TOO_MANY_ROWS EXCEED_LIMIT_LENGTH
		UNSUPPORTED_FEATURE.AES_MODE`},
	{"org.apache.spark.SparkException", `INTERNAL_ERROR FAILED_READ_FILE FAILED_EXECUTE_UDF MALFORMED_RECORD_IN_PARSING TASK_WRITE_FAILED
		UNABLE_TO_ACQUIRE_MEMORY RECURSION_LEVEL_LIMIT_EXCEEDED CANNOT_MERGE_SCHEMAS OPERATION_CANCELED INVALID_HANDLE INVALID_CURSOR
		COMPARATOR_RETURNS_NULL DELTA_NOT_NULL_CONSTRAINT_VIOLATED DELTA_VIOLATE_CONSTRAINT_WITH_VALUES`},
}

func exceptionOf(e *sparkerr.Error) string {
	if errors.As(e, new(*python.Exception)) {
		return "org.apache.spark.api.python.PythonException"
	}
	if errors.Is(e, builtin.ErrSchemaText) {
		return "org.apache.spark.sql.AnalysisException"
	}
	if e.Condition == "UNSUPPORTED_DATATYPE" && strings.Contains(e.Message, "CSV") {
		return "java.lang.UnsupportedOperationException"
	}
	if e.Condition == "INVALID_PARAMETER_VALUE" {
		return "java.lang.IllegalArgumentException"
	}
	for _, exception := range exceptions {
		for condition := range strings.FieldsSeq(exception.conditions) {
			if e.Is(sparkerr.Condition(condition)) {
				return exception.class
			}
		}
	}
	switch {
	case e.Condition == "CAST_INVALID_INPUT":
		_, target, _ := strings.Cut(e.Message[max(0, strings.LastIndex(e.Message, "is not a valid ")):], "valid ")
		target = strings.ToUpper(strings.TrimPrefix(target, `"`))
		if strings.HasPrefix(target, "DATE") || strings.HasPrefix(target, "TIMESTAMP") {
			return "java.time.DateTimeException"
		} else if !strings.HasPrefix(target, "BOOLEAN") {
			return "java.lang.NumberFormatException"
		}
	case !strings.HasPrefix(e.SQLState(), "22"):
		return "org.apache.spark.sql.AnalysisException"
	}
	// SQLSTATE's class 22 is for faults in the data.
	return "org.apache.spark.SparkRuntimeException"
}

// maxErrorText keeps a status within the 8 KiB that clients allow for headers. The text is in
// them twice, escaped, and may hold little else than characters that need it.
const maxErrorText = 1500

// toStatus returns err in the form from which a client raises Spark's exception.
func (s *Server) toStatus(err error) error {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok {
		if _, isStatus := status.FromError(err); isStatus {
			return err
		}
		if errors.Is(err, context.Canceled) {
			return status.FromContextError(err).Err()
		}
		e = sparkerr.Internal("%w", err)
	}
	class := exceptionOf(e)
	info := &errdetails.ErrorInfo{Reason: class, Domain: "org.apache.spark", Metadata: map[string]string{
		"classes": `["` + class + `"]`, "errorClass": string(e.Condition), "sqlState": e.SQLState(),
	}}
	if e.Condition == plan.IllegalArgument {
		delete(info.Metadata, "errorClass")
	}
	if params, err := json.Marshal(e.Params); err == nil && e.Params != nil && len(params) <= maxErrorText {
		info.Metadata["messageParameters"] = string(params)
	}
	text := err.Error()
	if len(text) > maxErrorText {
		info.Metadata["errorId"] = s.longErrors.keep(
			&pb.FetchErrorDetailsResponse_Error{ErrorTypeHierarchy: []string{class}, Message: shorten(text, maxFetchedText),
				SparkThrowable: &pb.FetchErrorDetailsResponse_SparkThrowable{ErrorClass: new(info.Metadata["errorClass"]),
					MessageParameters: e.Params}})
	}
	// Never UNAVAILABLE, which clients retry.
	plain := status.New(codes.Internal, shorten(text, maxErrorText))
	if detailed, err := plain.WithDetails(info); err == nil {
		return detailed.Err()
	}
	return plain.Err()
}

// shorten cuts from the middle, since a traceback ends with its cause.
func shorten(text string, most int) string {
	if len(text) > most {
		text = text[:most/4] + "\n...\n" + text[len(text)-most*3/4:]
	}
	return strings.ToValidUTF8(text, "")
}

const maxFetchedText = 256 << 10

// longErrors holds the latest errors that did not fit their status. A client asks for one at once.
type longErrors struct {
	mu     sync.Mutex
	ids    [64]string
	errors [64]*pb.FetchErrorDetailsResponse_Error
	next   int
}

func (l *longErrors) keep(e *pb.FetchErrorDetailsResponse_Error) (id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id = newUUID()
	l.ids[l.next], l.errors[l.next], l.next = id, e, (l.next+1)%len(l.ids)
	return id
}

func (l *longErrors) take(id string) (e *pb.FetchErrorDetailsResponse_Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.ids[:], id); i >= 0 {
		e, l.errors[i] = l.errors[i], nil
	}
	return e
}

// FetchErrorDetails returns the whole of an error whose status was cut short.
func (s *Server) FetchErrorDetails(ctx context.Context, r *pb.FetchErrorDetailsRequest) (*pb.FetchErrorDetailsResponse, error) {
	c, err := s.enter(ctx, r, false)
	if err != nil {
		return nil, err
	}
	defer s.leave(c)
	response := &pb.FetchErrorDetailsResponse{SessionId: c.id, ServerSideSessionId: c.serverID}
	if e := s.longErrors.take(r.GetErrorId()); e != nil {
		response.RootErrorIdx, response.Errors = new(int32(0)), []*pb.FetchErrorDetailsResponse_Error{e}
	}
	return response, nil
}
