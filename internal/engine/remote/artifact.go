package remote

import (
	"context"
	"hash/crc32"
	"slices"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

const chunkSize = 1 << 20

// upload gives the session an artifact, such as "files/NAME". A name stands for one content, so
// content is called, and its bytes are sent, only the first time.
func (s *Session) upload(ctx context.Context, name string, content func() ([]byte, error)) error {
	pin, _ := s.uploads.LoadOrStore(name, new(plan.Pin))
	_, err := plan.Once(ctx, pin.(*plan.Pin), func() (bool, error) {
		data, err := content()
		if err != nil {
			return false, err
		}
		response, err := call(ctx, s, func(ctx context.Context) (*pb.AddArtifactsResponse, error) {
			return s.sendArtifact(ctx, name, data)
		})
		if err == nil && slices.ContainsFunc(response.Artifacts, func(a *pb.AddArtifactsResponse_ArtifactSummary) bool {
			return !a.IsCrcSuccessful
		}) {
			err = protocolError("%s was damaged on the way", name)
		}
		return true, err
	})
	return err
}

func (s *Session) sendArtifact(ctx context.Context, name string, data []byte) (*pb.AddArtifactsResponse, error) {
	stream, err := s.client.AddArtifacts(ctx)
	if err != nil {
		return nil, err
	}
	for at := 0; at == 0 || at < len(data); at += chunkSize {
		part := data[at:min(at+chunkSize, len(data))]
		chunk := &pb.AddArtifactsRequest_ArtifactChunk{Data: part, Crc: int64(crc32.ChecksumIEEE(part))}
		request := &pb.AddArtifactsRequest{SessionId: s.id, UserContext: s.user,
			ClientType: &s.userAgent, ClientObservedServerSideSessionId: s.serverID.Load()}
		switch {
		case len(data) <= chunkSize:
			// Spark fails on a chunked artifact of one chunk.
			request.Payload = &pb.AddArtifactsRequest_Batch_{Batch: &pb.AddArtifactsRequest_Batch{
				Artifacts: []*pb.AddArtifactsRequest_SingleChunkArtifact{{Name: name, Data: chunk}}}}
		case at == 0:
			request.Payload = &pb.AddArtifactsRequest_BeginChunk{BeginChunk: &pb.AddArtifactsRequest_BeginChunkedArtifact{
				Name: name, TotalBytes: int64(len(data)), NumChunks: int64((len(data) + chunkSize - 1) / chunkSize), InitialChunk: chunk}}
		default:
			request.Payload = &pb.AddArtifactsRequest_Chunk{Chunk: chunk}
		}
		if stream.Send(request) != nil {
			break // the reason comes with the answer
		}
	}
	return stream.CloseAndRecv()
}
