package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/iskra-data/iskra/internal/table"
)

// A file costs DuckDB ten times as much as a row group does. So it writes many small files as the row groups of
// one, and this file parts them again. The pages are copied as they are.

// packedFooter is what the parted files keep of FileMetaData. It leaves out what points to indexes and Bloom filters.
type packedFooter struct {
	Version      int32                `thrift:"1,required"`
	Schema       []spec.SchemaElement `thrift:"2,required"`
	Rows         int64                `thrift:"3,required"`
	RowGroups    []packedGroup        `thrift:"4,required"`
	Metadata     []spec.KeyValue      `thrift:"5"`
	CreatedBy    string               `thrift:"6"`
	ColumnOrders []spec.ColumnOrder   `thrift:"7"`
}

type packedGroup struct {
	Columns []struct {
		UnusedOffset int64       `thrift:"2,required"`
		Meta         packedChunk `thrift:"3"`
	} `thrift:"1,required"`
	Bytes int64 `thrift:"2,required"`
	Rows  int64 `thrift:"3,required"`
}

type packedChunk struct {
	Type         int32      `thrift:"1,required"`
	Encodings    []int32    `thrift:"2,required"`
	Path         []string   `thrift:"3,required"`
	Codec        int32      `thrift:"4,required"`
	Values       int64      `thrift:"5,required"`
	Uncompressed int64      `thrift:"6,required"`
	Size         int64      `thrift:"7,required"`
	Data         int64      `thrift:"9,required"`
	Dictionary   int64      `thrift:"11"`
	Statistics   statistics `thrift:"12"`
}

var errUnalignedGroups = errors.New("the row groups of a packed file do not end where its parts do")

// split parts the file at path into the given files, and removes it.
func split(path string, parts []table.FilePart) error {
	packed, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var footer packedFooter
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), footerBytes(packed), &footer); err != nil {
		return err
	}
	groups := footer.RowGroups
	var file bytes.Buffer
	for _, part := range parts {
		file.Reset()
		file.WriteString(Magic)
		n := 0
		for footer.Rows = 0; footer.Rows < part.Rows && n < len(groups); n++ {
			footer.Rows += groups[n].Rows
			for i := range groups[n].Columns {
				chunk := &groups[n].Columns[i]
				start := chunk.Meta.moveTo(int64(file.Len()))
				file.Write(packed[start : start+chunk.Meta.Size])
				chunk.UnusedOffset = 0
			}
		}
		if footer.Rows != part.Rows {
			return errUnalignedGroups
		}
		footer.RowGroups, groups = groups[:n], groups[n:]
		encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
		if err != nil {
			return err
		}
		file.Write(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))))
		file.WriteString(Magic)
		if err := os.WriteFile(part.Path, file.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return os.Remove(path)
}

// moveTo has the chunk's pages start at an offset, and returns where they started before.
func (c *packedChunk) moveTo(offset int64) (before int64) {
	before = c.Data
	if c.Dictionary > 0 && c.Dictionary < c.Data {
		before, c.Dictionary = c.Dictionary, offset
	} else {
		c.Dictionary = 0
	}
	c.Data += offset - before
	return before
}
