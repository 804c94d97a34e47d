package worker

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/iskra-data/iskra/sparkerr"
)

// failure is the payload of a failure frame.
type failure struct {
	Condition sparkerr.Condition
	Message   string
	Params    map[string]string
}

// maxMessage keeps a panic with a huge value within what Spark passes on.
const maxMessage = 16 << 10

func encodeFailure(err error) []byte {
	f := failure{"FAILED_EXECUTE_UDF", err.Error(), nil}
	if e, ok := errors.AsType[*sparkerr.Error](err); ok {
		f = failure{e.Condition, e.Message, e.Params}
	}
	if len(f.Message) > maxMessage {
		f.Message = f.Message[:maxMessage/2] + " … " + f.Message[len(f.Message)-maxMessage/2:]
		f.Params = nil
	}
	text, _ := json.Marshal(f)
	return text
}

func decodeFailure(payload []byte) *sparkerr.Error {
	var f failure
	if json.Unmarshal(payload, &f) == nil && f.Condition != "" {
		return &sparkerr.Error{Condition: f.Condition, Message: f.Message, Params: f.Params}
	}
	return nil
}

// FailureIn returns the worker's error that shim.py put in the text of a Python exception, or nil.
func FailureIn(text string) *sparkerr.Error {
	match := regexp.MustCompile(`<iskra-failure ([A-Za-z0-9+/=]+)>`).FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	payload, _ := base64.StdEncoding.DecodeString(match[1])
	return decodeFailure(payload)
}
