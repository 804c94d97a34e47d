package server

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/sparkerr"
)

// MaxArtifact is the size of the largest file that a client can upload, in bytes.
const MaxArtifact = 1 << 30

// upload is an artifact whose chunks are arriving.
type upload struct {
	name    string
	data    []byte
	missing int64
	damaged bool
}

// AddArtifacts takes the data of a large createDataFrame, or files for Python functions.
func (s *Server) AddArtifacts(stream pb.SparkConnectService_AddArtifactsServer) error {
	r, err := stream.Recv()
	if err != nil {
		return err
	}
	c, err := s.enter(stream.Context(), r, true)
	if err != nil {
		return err
	}
	defer s.leave(c)
	response := &pb.AddArtifactsResponse{SessionId: c.id, ServerSideSessionId: c.serverID}
	current := &upload{}
	for ; err == nil; r, err = stream.Recv() {
		if current, err = c.receive(r, current, response); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if current.missing > 0 {
		return errChunks
	}
	return stream.SendAndClose(response)
}

var errChunks = sparkerr.New(connect.InvalidPlan, "An artifact does not have the number of chunks that was announced.")

// receive takes one message, and returns the upload that the next may continue.
func (c *session) receive(r *pb.AddArtifactsRequest, current *upload, response *pb.AddArtifactsResponse) (*upload, error) {
	if (r.GetChunk() != nil) != (current.missing > 0) {
		return nil, errChunks
	}
	if begin := r.GetBeginChunk(); begin != nil {
		current = &upload{name: begin.Name, missing: begin.NumChunks}
		return current, c.addChunk(current, begin.InitialChunk, response)
	}
	if r.GetChunk() != nil {
		return current, c.addChunk(current, r.GetChunk(), response)
	}
	for _, single := range r.GetBatch().GetArtifacts() {
		if err := c.addChunk(&upload{name: single.GetName(), missing: 1}, single.GetData(), response); err != nil {
			return nil, err
		}
	}
	return current, nil
}

func (c *session) addChunk(u *upload, chunk *pb.AddArtifactsRequest_ArtifactChunk, response *pb.AddArtifactsResponse) error {
	if len(u.data)+len(chunk.GetData()) > MaxArtifact {
		return sparkerr.Unsupported("an artifact of more than %d bytes", MaxArtifact)
	}
	u.data = append(u.data, chunk.GetData()...)
	u.damaged = u.damaged || int64(crc32.ChecksumIEEE(chunk.GetData())) != chunk.GetCrc()
	if u.missing--; u.missing > 0 {
		return nil
	}
	response.Artifacts = append(response.Artifacts, &pb.AddArtifactsResponse_ArtifactSummary{Name: u.name, IsCrcSuccessful: !u.damaged})
	switch kind, rest, _ := strings.Cut(u.name, "/"); {
	case u.damaged:
	case !filepath.IsLocal(rest):
		return sparkerr.New("INVALID_ARTIFACT_PATH", "The artifact's name %q leaves its folder.", u.name)
	case kind == "cache":
		c.store(u.name, u.data)
	case kind == "jars" || kind == "classes":
		return sparkerr.Unsupported("JVM code (the artifact %s)", u.name)
	case c.python == nil:
		return sparkerr.Unsupported("the artifact %s on a server that has no Python", u.name)
	default:
		return c.python.AddArtifact(u.name, u.data)
	}
	return nil
}

// ArtifactStatus tells which data the client need not upload again.
func (s *Server) ArtifactStatus(ctx context.Context, r *pb.ArtifactStatusesRequest) (*pb.ArtifactStatusesResponse, error) {
	c, err := s.enter(ctx, r, true)
	if err != nil {
		return nil, err
	}
	defer s.leave(c)
	statuses := map[string]*pb.ArtifactStatusesResponse_ArtifactStatus{}
	for _, name := range r.Names {
		statuses[name] = &pb.ArtifactStatusesResponse_ArtifactStatus{Exists: c.load(name) != nil}
	}
	return &pb.ArtifactStatusesResponse{SessionId: c.id, ServerSideSessionId: c.serverID, Statuses: statuses}, nil
}
