//go:build cgo

package server

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// numbers returns an Arrow stream of n rows that count up from first.
func numbers(t *testing.T, first, n int) []byte {
	schema := types.StructOf(types.Field{Name: "n", Type: types.Long})
	w := newBatchWriter(schema)
	for done := 0; done < n; done += vector.MaxRows {
		batch := vector.NewBatch(schema, min(n-done, vector.MaxRows))
		for i := range batch.Len {
			vector.Output[int64](batch.Columns[0])[i] = int64(first + done + i)
		}
		if err := w.add(batch); err != nil {
			t.Fatal(err)
		}
	}
	data, err := w.flush()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func inline(data []byte) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: data}}}
}

// uploaded sends data ahead, as PySpark does for a large createDataFrame.
func (c *client) uploaded(data []byte) *pb.Relation {
	hash := newUUID()
	chunk := &pb.AddArtifactsRequest_ArtifactChunk{Data: data, Crc: int64(crc32.ChecksumIEEE(data))}
	begin := &pb.AddArtifactsRequest_BeginChunkedArtifact{Name: "cache/" + hash, NumChunks: 1, InitialChunk: chunk}
	stream, err := c.AddArtifacts(c.ctx)
	if err == nil {
		err = stream.Send(&pb.AddArtifactsRequest{SessionId: c.session,
			Payload: &pb.AddArtifactsRequest_BeginChunk{BeginChunk: begin}})
	}
	if err == nil {
		_, err = stream.CloseAndRecv()
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return &pb.Relation{RelType: &pb.Relation_ChunkedCachedLocalRelation{
		ChunkedCachedLocalRelation: &pb.ChunkedCachedLocalRelation{DataHashes: []string{hash}}}}
}

func (c *client) createView(name string, rel *pb.Relation, global bool) {
	view := &pb.CreateDataFrameViewCommand{Input: rel, Name: name, IsGlobal: global}
	command := &pb.Command{CommandType: &pb.Command_CreateDataframeView{CreateDataframeView: view}}
	if got := c.outcome(&pb.Plan{OpType: &pb.Plan_Command{Command: command}}); got != "[]" {
		c.t.Fatal(got)
	}
}

func liveHeap() int64 {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLocalRowsTakeNoMemory(t *testing.T) {
	const frames, rows = 32, 1 << 16 // 16 MB of each kind
	s, _ := start(t, Options{})
	c := dial(t, s)
	c.expect("SELECT 1", "[[1]]")
	before := liveHeap()
	for i := range frames {
		c.createView(fmt.Sprint("inline", i), inline(numbers(t, i, rows)), false)
		c.createView(fmt.Sprint("uploaded", i), c.uploaded(numbers(t, i, rows)), false)
	}
	if grown := liveHeap() - before; grown > 4<<20 {
		t.Errorf("the heap has grown by %d bytes", grown)
	}
	for _, view := range []string{"inline7", "uploaded7"} {
		c.expect("SELECT count(DISTINCT n), min(n), max(n) FROM "+view, fmt.Sprintf("[[%d 7 %d]]", rows, rows+6))
	}
}

func TestLocalRowsGoWithTheirLastReader(t *testing.T) {
	s, _ := start(t, Options{})
	c, other := dial(t, s), dial(t, s)
	files := func(pattern string) int {
		runtime.GC()
		found, _ := filepath.Glob(filepath.Join(s.temp.Path, pattern))
		return len(found)
	}
	c.createView("own", c.uploaded(numbers(t, 0, 50_000)), false)
	c.createView("shared", c.uploaded(numbers(t, 5, 50_000)), true)
	if uploads, spooled := files("artifact-*"), files("rows-*"); uploads != 2 || spooled != 2 {
		t.Fatalf("there are %d uploads and %d files of rows", uploads, spooled)
	}
	if _, err := c.ReleaseSession(c.ctx, &pb.ReleaseSessionRequest{SessionId: c.session}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "only the global view's rows are left", func() bool {
		return files("artifact-*") == 0 && files("rows-*") == 1
	})
	other.expect("SELECT count(*), min(n) FROM global_temp.shared", "[[50000 5]]")
}
