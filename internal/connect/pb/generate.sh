#!/usr/bin/env bash
# Regenerates the Spark Connect stubs from the protocol files in Spark's server jar.
# Its argument is a checkout of delta-io/delta, which has those of Delta Connect.
# Needs SPARK_HOME, unzip and protoc (Debian's protobuf-compiler, or conda-forge's libprotobuf).
set -euo pipefail
delta=$(realpath "$1")/spark-connect/common/src/main/protobuf/delta
cd "$(dirname "$0")"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH=$PATH:$scratch
command -v protoc-gen-go >/dev/null || GOBIN=$scratch go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
command -v protoc-gen-go-grpc >/dev/null || GOBIN=$scratch go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
unzip -q "$SPARK_HOME"/jars/spark-connect_2.13-*.jar 'spark/connect/*.proto' -d "$scratch"

# The service's file and all that it imports.
package=github.com/iskra-data/iskra/internal/connect/pb
options=module=$package
files=()
for name in base catalog commands common expressions ml ml_common pipelines relations types; do
  files+=("spark/connect/$name.proto")
  options+=",Mspark/connect/$name.proto=$package;pb"
done
protoc -I "$scratch" --go_out=. --go_opt="$options" --go-grpc_out=. --go-grpc_opt="$options" "${files[@]}"

cp -r "$delta" "$scratch"
for name in base commands relations; do
  options+=",Mdelta/connect/$name.proto=$package;pb"
done
for name in base commands relations; do
  protoc -I "$scratch" --go_out="$scratch" --go_opt="$options" "delta/connect/$name.proto"
  mv "$scratch/$name.pb.go" "delta_$name.pb.go"
done

# See registry.go.
perl -pi -e 's/:= protoimpl\.TypeBuilder\{$/$&\nTypeRegistry: typeRegistry,/; s/File: protoimpl\.DescBuilder\{$/$&\nFileRegistry: fileRegistry,/' ./*.pb.go
gofmt -w ./*.pb.go
