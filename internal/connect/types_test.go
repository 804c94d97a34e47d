package connect

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

func TestTypesSurviveTheWire(t *testing.T) {
	want, err := parser.Type(`struct<a:void, b:boolean, c:tinyint, d:smallint, e:int not null, f:bigint, g:float, h:double,
		i:string, j:binary, k:date, l:timestamp, m:timestamp_ntz, n:interval, o:decimal(20,3), p:interval month,
		q:interval hour to second, r:array<map<string,int>>>`)
	if err != nil {
		t.Fatal(err)
	}
	wire, err := proto.Marshal(EncodeType(want))
	if err != nil {
		t.Fatal(err)
	}
	var message pb.DataType
	if err := proto.Unmarshal(wire, &message); err != nil {
		t.Fatal(err)
	}
	if got, err := DecodeType(&message); err != nil || !types.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestMissingTypesAreNamed(t *testing.T) {
	_, err := DecodeType(&pb.DataType{Kind: &pb.DataType_Geometry_{Geometry: &pb.DataType_Geometry{}}})
	if err == nil || !strings.Contains(err.Error(), "geometry") {
		t.Errorf("got %v", err)
	}
}

// Another Spark Connect client in the same program registers the same names globally.
func TestStubsLeaveTheGlobalRegistryAlone(t *testing.T) {
	if n := protoregistry.GlobalFiles.NumFilesByPackage("spark.connect"); n > 0 {
		t.Errorf("%d files are registered", n)
	}
	if _, err := protoregistry.GlobalTypes.FindMessageByName("spark.connect.Plan"); err == nil {
		t.Error("Plan is registered")
	}
}
