package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file finds the row groups that a query cannot need, so that they are not fetched from a
// remote file. In a local file, DuckDB skips them itself.

// neededGroups reports for each row group whether it may have a wanted row.
// limit is how many rows are still wanted at the start of the file, if the request has a limit.
func (p *Reader) neededGroups(l *layout, f *footer, request format.Request, limit int64) []bool {
	needed := slices.Repeat([]bool{true}, len(f.RowGroups))
	if slices.Contains(request.Columns, format.RowIndex) {
		// DuckDB would count only the rows that are left.
		return needed
	}
	for i, group := range f.RowGroups {
		if request.Limit > 0 {
			needed[i] = limit > 0
			limit -= group.Rows
		}
		for _, predicate := range request.Where {
			if leaf := p.plainLeaf(l, predicate.Column); leaf != nil && leaf.leaf < len(group.Columns) {
				needed[i] = needed[i] && predicate.MayMatch(l.groupBounds(leaf, group))
			}
		}
	}
	return needed
}

func (l *layout) groupBounds(leaf *stored, group rowGroup) table.Bounds {
	s := &group.Columns[leaf.leaf].Meta.Statistics
	var b table.Bounds
	if s.Nulls != nil {
		b.NoNulls, b.OnlyNulls = *s.Nulls == 0, *s.Nulls == group.Rows
	}
	rebased := coerce.IsDatetime(leaf.typ) && l.dates.Mode != calendar.Corrected
	if l.bounds[leaf.leaf].misleading || rebased || leaf.held != asStorage && leaf.held != asZoned {
		return b
	}
	b.Min, b.Max = leaf.decodeBound(s.Min, s.DeprecatedMin), leaf.decodeBound(s.Max, s.DeprecatedMax)
	return b
}

// decodeBound returns a minimum or maximum as a boxed value, or nil.
func (s *stored) decodeBound(data, deprecated []byte) any {
	if len(data) == 0 {
		data = deprecated
	}
	var n int64
	switch isDecimal := coerce.Is[types.Decimal](s.typ); {
	case len(data) == 0:
		return nil
	case s.typ == types.String && s.physical == physicalBytes:
		return string(data)
	case s.typ == types.Float && len(data) == 4:
		return math.Float32frombits(binary.LittleEndian.Uint32(data))
	case s.typ == types.Double && len(data) == 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(data))
	case s.physical == physicalInt32 && len(data) == 4:
		n = int64(int32(binary.LittleEndian.Uint32(data)))
	case s.physical == physicalInt64 && len(data) == 8:
		n = int64(binary.LittleEndian.Uint64(data))
	case isDecimal && len(data) <= 16 && (s.physical == physicalBytes || s.physical == physicalFixedBytes):
		// It is big-endian, in two's complement.
		wide := append(bytes.Repeat([]byte{byte(int8(data[0]) >> 7)}, 16-len(data)), data...)
		return vector.Int128{Hi: int64(binary.BigEndian.Uint64(wide)), Lo: binary.BigEndian.Uint64(wide[8:])}
	default:
		return nil
	}
	switch {
	case coerce.Is[types.Decimal](s.typ):
		return vector.Int128{Hi: n >> 63, Lo: uint64(n)}
	case !s.millis:
		return n
	case n != n*1000/1000:
		return nil
	}
	return n * 1000
}

// withRowGroups returns the tail of a file that has only the needed row groups of f.
func withRowGroups(tail []byte, f *footer, needed []bool) ([]byte, error) {
	groups, err := encodedRowGroups(footerBytes(tail))
	if err != nil || len(groups) != len(needed) {
		return nil, errCorruptFooter
	}
	var kept [][]byte
	var rows int64
	for i, group := range groups {
		if needed[i] {
			kept, rows = append(kept, group), rows+f.RowGroups[i].Rows
		}
	}
	const sizeFollows = 0xf0
	header := binary.AppendUvarint([]byte{sizeFollows | thriftStruct}, uint64(len(kept)))
	tail = withField(tail, rowGroupsField, thriftList, append(header, bytes.Join(kept, nil)...))
	return withField(tail, rowCountField, thriftInt64, binary.AppendVarint(nil, rows)), nil
}

// encodedRowGroups returns the bytes of each row group in a footer that has been decoded before.
// They hold much that the type footer leaves out.
func encodedRowGroups(data []byte) ([][]byte, error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	for id := int16(0); ; {
		field, err := r.ReadField()
		if err != nil {
			return nil, err
		}
		if field.Delta {
			field.ID += id
		}
		id = field.ID
		var elements [][]byte
		switch field.Type {
		case thrift.I32, thrift.I64:
			_, err = r.ReadInt64()
		case thrift.BINARY:
			_, err = r.ReadBytes()
		case thrift.LIST:
			elements, err = splitStructs(r, data)
		default:
			err = errCorruptFooter
		}
		if err != nil || id == rowGroupsField {
			return elements, err
		}
	}
}

// splitStructs reads a list of structs from r, which reads data, and returns the bytes of each.
func splitStructs(r thrift.Reader, data []byte) (structs [][]byte, err error) {
	list, err := r.ReadList()
	for decoder := thrift.NewDecoder(r); err == nil && len(structs) < int(list.Size); {
		start := r.BytesRead()
		err = decoder.Decode(new(struct{}))
		structs = append(structs, data[start:r.BytesRead()])
	}
	return structs, err
}
