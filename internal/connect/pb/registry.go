// Package pb holds the messages and the service of Spark Connect, generated from Apache Spark
// 4.1.2's protocol files, and the messages of Delta Connect, from Delta Lake 4.4's.
package pb

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// The stubs register here. In the global registry, they would panic at start-up in a program that
// also links another Spark Connect client.
var (
	typeRegistry = new(protoregistry.Types)
	fileRegistry = privateFiles{new(protoregistry.Files)}
)

type privateFiles struct{ *protoregistry.Files }

// FindFileByPath falls back on the global registry, which has the well-known types.
func (f privateFiles) FindFileByPath(path string) (protoreflect.FileDescriptor, error) {
	if file, err := f.Files.FindFileByPath(path); err == nil {
		return file, nil
	}
	return protoregistry.GlobalFiles.FindFileByPath(path)
}
