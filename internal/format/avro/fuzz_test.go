package avro

import (
	"bytes"
	"testing"

	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const sampleSchema = `{"type":"record","name":"r","namespace":"n","fields":[{"name":"s","type":["null","string"]},
{"name":"a","type":{"type":"array","items":{"type":"map","values":["int","long"]}}},{"name":"e","type":{"type":"enum","name":"e","symbols":["X","Y"]}},
{"name":"d","type":{"type":"fixed","name":"f","size":2,"logicalType":"decimal","precision":4,"scale":1}},
{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"next","type":["null","r"]}]}`

// sampleRecord is a value of sampleSchema.
const sampleRecord = "\x02\x04hi" + "\x02\x02\x02k\x00\x0e\x00\x00" + "\x02" + "\x00\x7b" + "\x10" + "\x00"

// decode reads a block with all its columns, and with none, which only skips. It returns the rows of the first.
func decode(h *Header, block []byte, records int64) (rows int) {
	table := &Table{Mapping: Mapping{MaxRecursion: 2}, Expected: h.Schema}
	var err error
	if table.Schema, err = table.Columns(h.Schema); err != nil {
		return 0
	}
	all := make([]int, len(table.Schema.Fields))
	for i := range all {
		all[i] = i
	}
	for _, columns := range [][]int{nil, all} {
		d, err := table.NewDecoder(h, columns)
		if err != nil {
			return 0
		}
		// A batch has room for vector.MaxRows, so the number of records is kept small for a wide schema.
		batch := vector.NewBatch(types.StructOf(table.Schema.Fields[:len(columns)]...), 4)
		d.Start(block, min(records, 4))
		if rows, err = d.Read(batch.Columns, 0); err != nil {
			rows = 0
		}
	}
	return rows
}

func FuzzSchema(f *testing.F) {
	fuzztest.Text(f, []string{sampleSchema, `«{"type":"array","items":»"int"«}»`, `«[»«]»`,
		`{"type":"record","name":"r","fields":[{"name":"a","type":"r"},{"name":"b","type":{"type":"int","spark.sql.catalyst.type":"interval year"}}]}`,
	}, func(_ *testing.T, text string) {
		if schema, err := Parse(text); err == nil {
			decode(&Header{Schema: schema}, []byte(sampleRecord), 1)
		}
	})
}

func FuzzContainer(f *testing.F) {
	schema, err := Parse(sampleSchema)
	if err != nil || decode(&Header{Schema: schema}, []byte(sampleRecord), 1) != 1 {
		f.Fatalf("the sample does not decode: %v", err)
	}
	for _, name := range []string{"null", "deflate", "snappy"} {
		var file bytes.Buffer
		w, err := NewWriter(&file, schema, name)
		if err == nil {
			_, err = w.Write([]byte(sampleRecord))
		}
		if err != nil || w.Close() != nil {
			f.Fatal(err)
		}
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		fuzztest.Bounded(t, len(file), func() {
			// FuzzSchema varies the schema.
			h, err := ReadHeader(bytes.NewReader(file), calendar.Corrected, func(string) (*Schema, error) { return schema, nil })
			if err != nil {
				return
			}
			if !bytes.HasSuffix(file[:h.Size], []byte(h.Sync)) {
				t.Fatalf("the header does not end at byte %d", h.Size)
			}
			records, size, data, err := CutBlock(file[h.Size:])
			if err != nil {
				return
			}
			data = data[:min(size, int64(len(data)))]
			if codec, _ := NewCodec(h.Codec); codec != nil {
				data, _ = codec.DecompressBounded(data, 1<<20)
			}
			decode(h, data, records)
		})
	})
}
