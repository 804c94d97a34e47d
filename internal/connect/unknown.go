package connect

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// checkKnown refuses a plan with a field from a later version of the protocol, since to pass over one could change the result.
func checkKnown(m protoreflect.Message) {
	for unknown := m.GetUnknown(); len(unknown) > 0; {
		number, _, size := protowire.ConsumeField(unknown)
		if size < 0 || !m.Descriptor().ReservedRanges().Has(number) {
			panic(unsupported("field %d of the message %s, which is newer than Spark 4.1", number, m.Descriptor().Name()))
		}
		unknown = unknown[size:]
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.Name() == "common": // that only says where the user wrote it
		case field.IsList():
			for i := range value.List().Len() {
				checkKnown(value.List().Get(i).Message())
			}
		case !field.IsMap():
			checkKnown(value.Message())
		}
		return true
	})
}
