package remote

import (
	"context"
	"crypto/rand"
	"runtime"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

const hiddenPrefix = "_iskra_"

// view is a hidden temporary view. Spark keeps its analyzed plan, and with that the files and the
// other views that it read at that moment. It is dropped some time after nothing refers to it.
type view struct{ name string }

func (s *Session) createView(ctx context.Context, rel plan.Relation, name string, replace, global bool) error {
	encoded, err := s.encode(ctx, rel)
	if err != nil {
		return err
	}
	_, err = s.command(ctx, &pb.Command{CommandType: &pb.Command_CreateDataframeView{CreateDataframeView: &pb.CreateDataFrameViewCommand{
		Input: encoded, Name: plan.QuoteName(name), Replace: replace, IsGlobal: global}}})
	runtime.KeepAlive(rel)
	return s.locate(ctx, rel, err)
}

func (s *Session) hide(ctx context.Context, rel plan.Relation) (*view, error) {
	s.dropUnused(ctx)
	v := &view{name: hiddenPrefix + strings.ToLower(rand.Text())}
	// Dropping a view uncaches its plan. The projection keeps that from being a plan of the user's.
	all := &plan.Project{Unary: plan.Unary{Node: plan.Node{Origin: rel.Where()}, Input: rel}, Exprs: []plan.Expr{&plan.Star{}}}
	if err := s.createView(ctx, all, v.name, false, false); err != nil {
		return nil, err
	}
	runtime.AddCleanup(v, func(name string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unused = append(s.unused, name)
	}, v.name)
	return v, nil
}

// dropUnused drops two views at most, which keeps up with hide and never stalls it.
// The last few go with the session, so that a short program pays for none.
func (s *Session) dropUnused(ctx context.Context) {
	const few = 32
	s.mu.Lock()
	names := s.unused[:min(2, max(0, len(s.unused)-few))]
	s.unused = s.unused[len(names):]
	s.mu.Unlock()
	for _, name := range names {
		// One that stays goes with the session.
		_, _ = s.runText(ctx, &pb.SQL{Query: "DROP VIEW IF EXISTS " + name})
	}
}
