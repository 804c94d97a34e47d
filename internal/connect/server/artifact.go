package server

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/sparkerr"
)

// MaxArtifact is the size of the largest file that a client can upload, in bytes.
const MaxArtifact = 1 << 30

// artifact is the path of a file that a client has uploaded. The protocol has no way to say that one is no longer
// needed, so they must not be in memory.
type artifact string

func (a artifact) Bytes() ([]byte, error) { return os.ReadFile(string(a)) }

// remove leaves a file that is still open on Windows to go with the server's folder.
func (a artifact) remove() { _ = os.Remove(string(a)) }

// upload receives the artifacts of one call, which come one after another.
type upload struct {
	*session
	response *pb.AddArtifactsResponse
	// The rest describe the artifact whose chunks are arriving. There is one if file is not nil.
	file          *os.File
	name          string
	size, missing int64
	damaged       bool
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
	u := &upload{session: c, response: &pb.AddArtifactsResponse{SessionId: c.id, ServerSideSessionId: c.serverID}}
	defer u.abandon()
	for ; err == nil; r, err = stream.Recv() {
		if err := u.receive(r); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if u.file != nil {
		return errChunks
	}
	return stream.SendAndClose(u.response)
}

var errChunks = sparkerr.New(connect.InvalidPlan, "An artifact does not have the number of chunks that was announced.")

func (u *upload) receive(r *pb.AddArtifactsRequest) error {
	if (r.GetChunk() != nil) != (u.file != nil) {
		return errChunks
	}
	if begin := r.GetBeginChunk(); begin != nil {
		return u.begin(begin.Name, begin.NumChunks, begin.InitialChunk)
	}
	if r.GetChunk() != nil {
		return u.add(r.GetChunk())
	}
	for _, single := range r.GetBatch().GetArtifacts() {
		if err := u.begin(single.GetName(), 1, single.GetData()); err != nil {
			return err
		}
	}
	return nil
}

func (u *upload) begin(name string, chunks int64, first *pb.AddArtifactsRequest_ArtifactChunk) error {
	file, err := os.CreateTemp(u.TempDir, "artifact-")
	if err != nil {
		return uploadError(err)
	}
	*u = upload{session: u.session, response: u.response, file: file, name: name, missing: chunks}
	return u.add(first)
}

func uploadError(err error) error {
	return sparkerr.New(memory.Exceeded, "Uploads are kept in temporary files, and one failed: %w.", err)
}

func (u *upload) add(chunk *pb.AddArtifactsRequest_ArtifactChunk) error {
	u.size += int64(len(chunk.GetData()))
	if u.size > MaxArtifact {
		return sparkerr.Unsupported("an artifact of more than %d bytes", MaxArtifact)
	}
	if _, err := u.file.Write(chunk.GetData()); err != nil {
		return uploadError(err)
	}
	u.damaged = u.damaged || int64(crc32.ChecksumIEEE(chunk.GetData())) != chunk.GetCrc()
	u.missing--
	if u.missing > 0 {
		return nil
	}
	return u.finish()
}

func (u *upload) finish() error {
	defer u.abandon()
	if err := u.file.Close(); err != nil {
		return uploadError(err)
	}
	summary := &pb.AddArtifactsResponse_ArtifactSummary{Name: u.name, IsCrcSuccessful: !u.damaged}
	u.response.Artifacts = append(u.response.Artifacts, summary)
	switch kind, rest, _ := strings.Cut(u.name, "/"); {
	case u.damaged:
	case !filepath.IsLocal(rest):
		return sparkerr.New("INVALID_ARTIFACT_PATH", "The artifact's name %q leaves its folder.", u.name)
	case kind == "cache":
		u.store(u.name, artifact(u.file.Name()))
		u.file = nil
	case kind == "jars" || kind == "classes":
		return sparkerr.Unsupported("JVM code (the artifact %s)", u.name)
	case u.python == nil:
		return sparkerr.Unsupported("the artifact %s on a server that has no Python", u.name)
	default:
		return u.python.AddArtifact(u.name, u.file.Name())
	}
	return nil
}

// abandon removes the current file, unless it has found an owner.
func (u *upload) abandon() {
	if u.file != nil {
		u.file.Close()
		artifact(u.file.Name()).remove()
		u.file = nil
	}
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
