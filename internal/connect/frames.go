package connect

import (
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

// This file has what the shim of iskra exec adds to the protocol. It spells each addition as a hint.
//
// As a JVM would, the server holds each of the program's frames. So a message has one step, whose inputs are
// references to held frames, and no plan is sent twice.
const (
	// HoldHint has its input held under its plan ID. Its parameters say whether to analyze it now,
	// and then list the frames that are no longer needed.
	HoldHint = "iskra.hold"
	// CheckpointHint, right below a HoldHint, has the rows of its input stored.
	CheckpointHint = "iskra.checkpoint"
	// RowsHint has no input. Its parameters are a schema, and the path of an Arrow stream with the rows.
	RowsHint = "iskra.rows"
	// These are questions about their input: the result of [plan.CountPartitions], its schema as DDL, and the path
	// and size of each file that it reads.
	PartitionsHint = "iskra.partitions"
	DDLHint        = "iskra.ddl"
	FilesHint      = "iskra.files"
	// byNumberHint is repartitionById, which clients before 4.1 lack. Its parameters are the count and the key.
	byNumberHint = "iskra.byNumber"
	// heldID is the relation ID of a reference, whose own plan ID says which frame it means.
	heldID = "iskra.held"
)

// Frames has the held frames of all sessions, since a program may use one in any of its sessions. Each program
// numbers its plans from a random start. The zero Frames is ready for use.
type Frames struct{ byID sync.Map }

type frame struct {
	owner        *Client
	rel          plan.Relation
	observations []Observation
}

// Hold keeps rel, which was decoded from m, until it is released.
func (d *Request) Hold(m *pb.Relation, rel plan.Relation) {
	d.Frames.byID.Store(m.GetCommon().GetPlanId(), &frame{d.Client, rel, d.Observations})
}

// Release forgets a frame. The plans that were built on it still have it.
func (f *Frames) Release(planID int64) { f.byID.Delete(planID) }

// ReleaseAll forgets the frames of a session that has ended.
func (f *Frames) ReleaseAll(owner *Client) {
	for id, held := range f.byID.Range {
		if held.(*frame).owner == owner {
			f.byID.Delete(id)
		}
	}
}

func (d *Request) frame(planID *int64) *frame {
	if planID != nil && d.Frames != nil {
		if f, ok := d.Frames.byID.Load(*planID); ok {
			return f.(*frame)
		}
	}
	return nil
}

// heldFrame returns nil unless m is a reference.
func (d *Request) heldFrame(m *pb.Relation) plan.Relation {
	if m.GetCachedRemoteRelation().GetRelationId() != heldID {
		return nil
	}
	f := d.frame(new(m.GetCommon().GetPlanId()))
	if f == nil {
		panic(rejected("INVALID_HANDLE.SESSION_CLOSED", "A DataFrame belongs to a session that was stopped."))
	}
	for _, o := range f.observations {
		if !slices.Contains(d.Observations, o) {
			d.Observations = append(d.Observations, o)
		}
	}
	return f.rel
}

// named returns a column's name. If it was taken from a held frame, it follows classic Spark's rules.
func (d *Request) named(name string, planID *int64) plan.Expr {
	e := plan.Named(plan.Origin{}, name, nodeID(planID))
	if f := d.frame(planID); f != nil {
		switch e := e.(type) {
		case *plan.Attr:
			e.Frame = f.rel
		case *plan.Star:
			e.Frame = f.rel
		default:
		}
	}
	return e
}
