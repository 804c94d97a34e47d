package delta

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// catchUp returns the latest state, unless a commit since the known one conflicts with this transaction's.
func (t *txn) catchUp(known *state, c *lake.Commit, changes []action) (*state, error) {
	latest, err := t.log.load(t.Ctx, t.Env, newest)
	if err != nil {
		return nil, err
	}
	found, err := t.log.list(t.Ctx, known.version+1)
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for _, commit := range found.commits {
		if latest != nil && commit.version <= latest.version {
			entries = append(entries, commit.Entry)
		}
	}
	if len(entries) == 0 || int64(len(entries)) != latest.version-known.version {
		return nil, sparkerr.New("DELTA_CONCURRENT_WRITE", "The log of the Delta table %s has been replaced during the write.", t.log.root)
	}
	winners, err := t.log.readActions(t.Ctx, t.Env, entries)
	if err != nil {
		return nil, err
	}
	read, removed := c.Reads.Paths(), map[string]bool{}
	for _, a := range changes {
		if a.Remove != nil {
			removed[a.Remove.location] = true
		}
	}
	for i, actions := range winners {
		condition, what, err := t.conflict(c, actions, read, removed)
		if err != nil {
			return nil, err
		} else if condition != "" {
			return nil, sparkerr.New(condition, "A concurrent %s, version %d of the Delta table %s, %s. Please try the operation again.",
				infoField[string](infoIn(actions), "operation"), known.version+1+int64(i), t.log.root, what)
		}
	}
	return latest, nil
}

// conflict says why the transaction cannot follow another's commit, or returns no condition. read and removed have its own paths.
func (t *txn) conflict(c *lake.Commit, winner []action, read, removed map[string]bool) (sparkerr.Condition, string, error) {
	has := func(test func(action) bool) bool { return slices.ContainsFunc(winner, test) }
	switch {
	case t.start == nil || has(func(a action) bool { return a.Protocol != nil }):
		return "DELTA_PROTOCOL_CHANGED", "has created the table or changed its protocol", nil
	case has(func(a action) bool { return a.Metadata != nil }):
		return "DELTA_METADATA_CHANGED", "has changed the table's metadata", nil
	case has(func(a action) bool { return a.Txn != nil && t.app != nil && a.Txn.App == t.app.App }):
		return "DELTA_CONCURRENT_TRANSACTION", "has the same txnAppId", nil
	}
	var added []*file
	isBlind := infoField[bool](infoIn(winner), "isBlindAppend")
	for _, a := range winner {
		if a.Add != nil && a.Add.DataChange && !c.Rearranges && (!isBlind || !strings.EqualFold(t.isolation(c), "WriteSerializable")) {
			added = append(added, a.Add)
		}
	}
	files, err := t.start.convert(added)
	if err != nil {
		return "", "", err
	}
	f, err := c.Reads.WouldRead(t.Job, files)
	switch {
	case err != nil:
		return "", "", err
	case f != nil:
		return "DELTA_CONCURRENT_APPEND", "has added " + f.Path + ", which this operation would have read", nil
	case !c.Rearranges && has(func(a action) bool { return a.Remove != nil && read[a.Remove.location] }):
		return "DELTA_CONCURRENT_DELETE_READ", "has removed a file that this operation read", nil
	case has(func(a action) bool { return a.Remove != nil && removed[a.Remove.location] }):
		return "DELTA_CONCURRENT_DELETE_DELETE", "has removed a file that this operation removes", nil
	}
	return "", "", nil
}
