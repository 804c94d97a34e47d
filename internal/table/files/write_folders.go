package files

import (
	"cmp"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// folderNumbers works out each row's folder, and numbers the folders in the order in which it meets them.
type folderNumbers struct {
	job   *format.WriteJob
	style cast.Style
	// names are spelled as the folders are to be. A last column with no name is the bucket or the frame's
	// partition, whose text follows the folder's final slash.
	names []string
	types []types.Type

	mu      sync.Mutex
	numbers map[string]int32
}

// groupBy has the job's rows grouped by folder.
func groupBy(j *format.WriteJob, env table.Env, o format.Options, columns []int, names []string) error {
	zone, err := zoneOption(env, o)
	f := &folderNumbers{job: j, style: cast.Style{Zone: zone}, names: names, numbers: map[string]int32{}}
	kernel := &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "partition", Run: f.run, Result: types.Int}}
	for _, column := range columns {
		kernel.Args, f.types = append(kernel.Args, ducksql.Column(column)), append(f.types, j.Out.Schema.Fields[column].Type)
	}
	j.Group = kernel
	return err
}

func (f *folderNumbers) run(args []*vector.Vector, out *vector.Vector) error {
	groups, values := vector.Output[int32](out), &vector.Batch{Len: out.Len, Columns: args}
	hashes, texts := make([]uint64, out.Len), make([]cast.Appender, len(args))
	for i, arg := range args {
		arg.Hash(hashes, 0)
		texts[i] = f.style.Appender(arg, f.types[i])
	}
	// Most rows have the values of an earlier one. That does not settle it for -0.0 and 0.0, whose texts differ.
	const slotBits = 12
	var latest [1 << slotBits]int32
	reuses := !slices.ContainsFunc(f.types, coerce.IsFloating)
	var folder, text []byte
	for row := range groups {
		slot := &latest[hashes[row]>>(64-slotBits)]
		if earlier := int(*slot); reuses && earlier < row && hashes[earlier] == hashes[row] && values.Same(row, values, earlier) {
			groups[row] = groups[earlier]
			continue
		}
		folder = folder[:0]
		for i, arg := range args {
			text = text[:0]
			if !arg.IsNull(row) {
				text = texts[i](text, row)
			}
			folder = f.appendPart(folder, i, vector.AsString(text))
		}
		groups[row], *slot = f.number(folder, values, row), int32(row)
	}
	return nil
}

func (f *folderNumbers) appendPart(folder []byte, column int, text string) []byte {
	if column == len(f.names) {
		return append(folder, text...)
	}
	folder = append(appendEscaped(folder, f.names[column]), '=')
	return append(appendEscaped(folder, cmp.Or(text, nullPartition)), '/')
}

func (f *folderNumbers) number(folder []byte, values *vector.Batch, row int) int32 {
	f.mu.Lock()
	defer f.mu.Unlock()
	key, keys := folder, values.Columns[:len(f.names)]
	for i := 0; i < len(keys) && f.job.Keys != nil; i++ {
		if keys[i].IsNull(row) {
			key = append(key, '/', byte(i))
		}
	}
	number, ok := f.numbers[string(key)]
	if ok {
		return number
	}
	number, f.job.Folders = int32(len(f.job.Folders)), append(f.job.Folders, string(folder))
	f.numbers[string(key)] = number
	if f.job.Keys != nil {
		boxed := make([]any, len(keys))
		for i, v := range keys {
			boxed[i] = v.Get(row)
		}
		f.job.Keys = append(f.job.Keys, boxed)
	}
	return number
}
