package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
)

// exception is the Cause of an error that Spark raised.
type exception struct {
	// classes is the JVM class and those that it extends.
	classes []string
	message string
	// fragment is the SQL that is at fault, which starts at the character start.
	fragment string
	start    int
}

func (e *exception) Error() string { return e.message }

func errorInfo(err error) *errdetails.ErrorInfo {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info
		}
	}
	return nil
}

func conditionOf(err error) string { return errorInfo(err).GetMetadata()["errorClass"] }

// translate turns the error of a call into the one that users see.
func (s *Session) translate(ctx context.Context, err error) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // the server has the deadline too, and can end the call before the context's timer fires
	}
	if ctx.Err() != nil {
		if errors.Is(context.Cause(ctx), errClosed) {
			return errClosed
		}
		return ctx.Err()
	}
	state, info := status.Convert(err), errorInfo(err)
	switch {
	case info != nil:
		return fromChain(s.chain(ctx, state.Message(), info.Metadata))
	case state.Code() == codes.Unavailable:
		return sparkerr.New(sparkerr.Cluster, "Cannot reach a Spark Connect server at %s: %s.", s.hostPort, state.Message())
	case state.Code() == codes.Unauthenticated:
		return sparkerr.New(sparkerr.Cluster,
			"The server at %s wants a valid token, as in sc://host/;token=…. It says: %s", s.hostPort, state.Message())
	}
	return sparkerr.New(sparkerr.Cluster, "A call to %s failed with the status %s: %s", s.hostPort, state.Code(), state.Message())
}

// chain returns an exception and its causes. The status has only the start of the first.
func (s *Session) chain(ctx context.Context, message string, metadata map[string]string) (chain []*pb.FetchErrorDetailsResponse_Error) {
	if id := metadata["errorId"]; id != "" {
		details, _ := s.client.FetchErrorDetails(ctx,
			&pb.FetchErrorDetailsRequest{SessionId: s.id, UserContext: s.user, ClientType: &s.userAgent, ErrorId: id})
		if details != nil {
			for i := details.RootErrorIdx; i != nil && 0 <= *i && int(*i) < len(details.Errors) &&
				len(chain) < len(details.Errors); i = details.Errors[*i].CauseIdx {
				chain = append(chain, details.Errors[*i])
			}
		}
	}
	if chain != nil {
		return chain
	}
	only := &pb.FetchErrorDetailsResponse_Error{Message: message,
		SparkThrowable: &pb.FetchErrorDetailsResponse_SparkThrowable{ErrorClass: new(metadata["errorClass"])}}
	// Either may be missing.
	_ = json.Unmarshal([]byte(metadata["classes"]), &only.ErrorTypeHierarchy)
	_ = json.Unmarshal([]byte(metadata["messageParameters"]), &only.SparkThrowable.MessageParameters)
	return append(chain, only)
}

// wrappers has the conditions that say only where their cause happened.
var wrappers = []string{"", "FAILED_READ_FILE.NO_HINT", "TASK_WRITE_FAILED"}

// trailer is what Spark adds to a message: the SQLSTATE, and then the position or the plan.
var trailer = regexp.MustCompile(`(?s)\s*SQLSTATE: [0-9A-Z]{5}\b.*`)

func fromChain(chain []*pb.FetchErrorDetailsResponse_Error) error {
	chosen := chain[0]
	var messages []string
	for _, link := range chain {
		if failure := worker.FailureIn(link.Message); failure != nil {
			return failure
		}
		condition := link.GetSparkThrowable().GetErrorClass()
		if slices.Contains(wrappers, chosen.GetSparkThrowable().GetErrorClass()) && condition != "" {
			chosen = link
		}
		message := strings.TrimSpace(link.Message)
		if condition != "" {
			message = strings.TrimSpace(trailer.ReplaceAllString(strings.TrimPrefix(message, "["+condition+"]"), ""))
		}
		if !slices.ContainsFunc(messages, func(earlier string) bool { return strings.Contains(earlier, message) }) {
			messages = append(messages, message)
		}
	}
	cause := &exception{classes: chain[0].ErrorTypeHierarchy, message: chain[0].Message}
	e := &sparkerr.Error{
		Condition: cmp.Or(sparkerr.Condition(chosen.GetSparkThrowable().GetErrorClass()), sparkerr.Cluster),
		Message:   strings.Join(messages, "\nCaused by: "), Params: chosen.GetSparkThrowable().GetMessageParameters(), Cause: cause,
	}
	for _, place := range chosen.GetSparkThrowable().GetQueryContexts() {
		if i := strings.LastIndexByte(place.CallSite, ':'); i > 0 {
			if line, err := strconv.Atoi(place.CallSite[i+1:]); err == nil {
				e.Position.File, e.Position.Line = place.CallSite[:i], line
			}
		} else if place.ContextType == pb.FetchErrorDetailsResponse_QueryContext_SQL && place.ObjectName == "" {
			cause.fragment, cause.start = place.Fragment, int(place.StartIndex)
		}
	}
	return e
}

func isAnalysisError(err error) bool {
	e, ok := errors.AsType[*exception](err)
	return ok && slices.Contains(e.classes, "org.apache.spark.sql.AnalysisException")
}

// locate gives an error in analyzing rel the user's line. Spark knows the lines of expressions
// but not those of relations, so this asks it about rel's inputs until it has the first that fails.
func (s *Session) locate(ctx context.Context, rel plan.Relation, err error) error {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok || e.Position.File != "" || !isAnalysisError(err) {
		return err
	}
	fails := func(rel plan.Relation) bool {
		_, err := s.schema(ctx, rel)
		return errors.Is(err, e.Condition)
	}
	for {
		chain := []plan.Relation{rel}
		for inputs := rel.Inputs(); len(inputs) == 1; inputs = inputs[0].Inputs() {
			chain = append(chain, inputs[0])
		}
		last := sort.Search(len(chain)-1, func(i int) bool { return !fails(chain[i+1]) })
		rel = chain[last]
		i := -1
		if last == len(chain)-1 {
			i = slices.IndexFunc(rel.Inputs(), fails)
		}
		if i < 0 {
			if sql, ok := rel.(*plan.SQL); ok {
				err = placeIn(sql.Text, err)
			}
			return rel.Where().Blame(err)
		}
		rel = rel.Inputs()[i]
	}
}

// placeIn points err at its fragment of text. What Spark saw may have been longer or shorter.
func placeIn(text string, err error) error {
	e, ok := errors.AsType[*exception](err)
	if !ok || e.fragment == "" {
		return err
	}
	offset := strings.Index(text, e.fragment)
	if chars := []rune(text); 0 <= e.start && e.start < len(chars) && strings.HasPrefix(string(chars[e.start:]), e.fragment) {
		offset = len(string(chars[:e.start]))
	}
	if offset < 0 {
		return err
	}
	return plan.Origin{SQL: text, Offset: offset}.Blame(err)
}
