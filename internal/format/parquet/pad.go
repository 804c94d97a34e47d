package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/iskra-data/iskra/internal/vector"
)

// When DuckDB reaches the end of a column chunk, each level of arrays asks the next for more twice: 30 levels take
// minutes. It is given such a file as a copy whose deep columns go on, with nulls, past the last row that it reads.

// maxPlainRepeats is the most levels of arrays and maps that cost less than the copy does.
const maxPlainRepeats = 12

// repeats returns the levels of arrays and maps from n down.
func (n *node) repeats() (levels int) {
	for _, child := range n.children {
		levels = max(levels, child.repeats())
	}
	if n.Repetition == repeated {
		levels++
	}
	return levels
}

// nullPage is Parquet's PageHeader for a data page of version 2, whose levels need no codec.
type nullPage struct {
	Type         int32 `thrift:"1"`
	Uncompressed int32 `thrift:"2"`
	Size         int32 `thrift:"3"`
	Data         struct {
		Values          int32 `thrift:"1"`
		Nulls           int32 `thrift:"2"`
		Rows            int32 `thrift:"3"`
		Encoding        int32 `thrift:"4,required"`
		DefinitionBytes int32 `thrift:"5"`
		RepetitionBytes int32 `thrift:"6"`
		Compressed      bool  `thrift:"7,required"`
	} `thrift:"8"`
}

// paddingRows is more than the levels of any schema read ahead, at one batch each.
const paddingRows = maxNesting * vector.MaxRows

func paddingPage() ([]byte, error) {
	zeros := append(binary.AppendUvarint(nil, paddingRows<<1), 0) // a run, in Parquet's RLE encoding
	size := int32(len(zeros))
	page := nullPage{Type: 3, Uncompressed: 2 * size, Size: 2 * size}
	page.Data.Values, page.Data.Nulls, page.Data.Rows = paddingRows, paddingRows, paddingRows
	page.Data.DefinitionBytes, page.Data.RepetitionBytes = size, size
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &page)
	return append(append(header, zeros...), zeros...), err
}

// pad adds to a copy that ends in tail the chunks of the chosen leaves, each with a page of nulls, and a tail that points to them.
func pad(path string, tail []byte, chosen func(leaf int) bool) error {
	var footer packedFooter
	page, err := paddingPage()
	if err := cmp.Or(err, thrift.Unmarshal(new(thrift.CompactProtocol), footerBytes(tail), &footer)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	end, err := file.Seek(0, io.SeekEnd)
	for _, group := range footer.RowGroups {
		for leaf := range group.Columns {
			if chunk := &group.Columns[leaf].Meta; chosen(leaf) && err == nil {
				_, copyErr := io.CopyN(file, io.NewSectionReader(file, chunk.moveTo(end), chunk.Size), chunk.Size)
				_, writeErr := file.Write(page)
				chunk.Size, chunk.Values = chunk.Size+int64(len(page)), chunk.Values+paddingRows
				end, err = end+chunk.Size, cmp.Or(copyErr, writeErr)
			}
		}
	}
	groups, encodeErr := thrift.Marshal(new(thrift.CompactProtocol), footer.RowGroups)
	_, writeErr := file.Write(withField(tail, rowGroupsField, thriftList, groups))
	return errors.Join(err, encodeErr, writeErr)
}
