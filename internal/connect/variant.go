package connect

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Variant returns the name of the field that is set in m's oneof, for a refusal to quote.
func Variant(m proto.Message, oneof protoreflect.Name) string {
	r := m.ProtoReflect()
	if field := r.WhichOneof(r.Descriptor().Oneofs().ByName(oneof)); field != nil {
		return string(field.Name())
	}
	return "(unset)"
}
