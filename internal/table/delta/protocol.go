package delta

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/sparkerr"
)

// protocol says what a table needs of its readers and writers. Below versions 3 and 7, each number stands for a set of features.
type protocol struct {
	Reader         int      `json:"minReaderVersion"`
	Writer         int      `json:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

const listsReaderFeatures, listsWriterFeatures = 3, 7

// features has those that iskra honours, with the versions that bring each.
var features = map[string]struct{ reader, writer int }{
	"appendOnly": {1, 2}, "invariants": {1, 2}, "checkConstraints": {1, 3}, "changeDataFeed": {1, 4}, "generatedColumns": {1, 4},
	"columnMapping": {2, 5}, "identityColumns": {1, 6},

	"deletionVectors": {3, 7}, "timestampNtz": {3, 7}, "v2Checkpoint": {3, 7}, "vacuumProtocolCheck": {3, 7},
	"typeWidening": {3, 7}, "typeWidening-preview": {3, 7},
	"variantType": {3, 7}, "variantType-preview": {3, 7}, "variantShredding": {3, 7}, "variantShredding-preview": {3, 7},

	"domainMetadata": {1, 7}, "clustering": {1, 7}, "rowTracking": {1, 7}, "inCommitTimestamp": {1, 7}, "allowColumnDefaults": {1, 7},
	// It binds those who delete old commits, which iskra does not.
	"checkpointProtection": {1, 7},
}

func (p *protocol) checkReadable(root string) error {
	if p.Reader < 0 || p.Reader > listsReaderFeatures {
		return sparkerr.New("DELTA_INVALID_PROTOCOL_VERSION",
			"The Delta table %s needs reader version %d, and iskra reads up to version %d.", root, p.Reader, listsReaderFeatures)
	}
	return refuseUnknown("reading", root, p.ReaderFeatures)
}

func (p *protocol) checkWritable(root string) error {
	if p.Writer > listsWriterFeatures {
		return sparkerr.New("DELTA_INVALID_PROTOCOL_VERSION",
			"The Delta table %s needs writer version %d, and iskra writes up to version %d.", root, p.Writer, listsWriterFeatures)
	}
	return refuseUnknown("writing to", root, p.WriterFeatures)
}

func refuseUnknown(verb, root string, names []string) error {
	for _, name := range names {
		if _, known := features[name]; !known {
			return sparkerr.Unsupported("%s the Delta table %s, which has the feature %s", verb, root, name)
		}
	}
	return nil
}

// all returns the features that the table supports, in order.
func (p *protocol) all() []string {
	names := slices.Concat(p.ReaderFeatures, p.WriterFeatures)
	for name := range maps.Keys(features) {
		if f := features[name]; p.Writer < listsWriterFeatures && f.writer <= p.Writer && f.reader <= p.Reader {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *protocol) has(feature string) bool { return slices.Contains(p.all(), feature) }

// with returns p if it has the features and versions, and otherwise the least protocol that does.
func (p *protocol) with(reader, writer int, needed []string) *protocol {
	next := &protocol{Reader: max(p.Reader, reader), Writer: max(p.Writer, writer)}
	names := p.all()
	if reader <= p.Reader && writer <= p.Writer && !slices.ContainsFunc(needed, func(name string) bool { return !p.has(name) }) {
		return p
	}
	for _, name := range needed {
		next.Reader, next.Writer = max(next.Reader, features[name].reader), max(next.Writer, features[name].writer)
	}
	if next.Reader == listsReaderFeatures {
		next.Writer = listsWriterFeatures
	}
	if next.Writer < listsWriterFeatures {
		return next
	}
	names = append(names, needed...)
	slices.Sort(names)
	next.WriterFeatures = append([]string{}, slices.Compact(names)...)
	if next.Reader == listsReaderFeatures {
		next.ReaderFeatures = slices.DeleteFunc(append([]string{}, next.WriterFeatures...), func(name string) bool {
			return features[name].reader == 1
		})
	}
	return next
}
