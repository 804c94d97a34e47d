package files

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// nullPartition stands for null, and for the empty string, in the name of a folder.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// appendEscaped appends a name or value as Spark writes it in the name of a folder.
func appendEscaped(buf []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			buf = fmt.Appendf(buf, "%%%02X", c)
		} else {
			buf = append(buf, c)
		}
	}
	return buf
}

var escapes = regexp.MustCompile(`(%[0-9A-Fa-f]{2})+`)

func unescape(text string) string {
	if !strings.Contains(text, "%") && utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(escapes.ReplaceAllStringFunc(text, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped)
		return plain
	}), "\uFFFD")
}

func zoneOption(env table.Env, o format.Options) (*time.Location, error) {
	if o.Has("timeZone") {
		return datetime.LoadZone(o.Get("timeZone"))
	}
	return env.Conf.Zone, nil
}

// partitionPath is the last run of name=value folders on the way to a file.
type partitionPath struct {
	// values are escaped.
	names, values []string
	// above is the folders before the run, or all of them if there is none.
	above []string
}

func partitionOf(folders []string) partitionPath {
	p := partitionPath{above: folders}
	for i, folder := range slices.Backward(folders) {
		if name, value, ok := strings.Cut(folder, "="); ok && name != "" {
			p = partitionPath{slices.Insert(p.names, 0, unescape(name)), slices.Insert(p.values, 0, value), folders[:i]}
		} else if p.names != nil {
			break
		}
	}
	return p
}

func sameColumns(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }

// FindPartitions returns the files that belong to the table and its partition columns, whose values it stores in each file.
func FindPartitions(env table.Env, read *plan.Read, found []Listed) ([]*format.File, []types.Field, error) {
	members, err := tableMembers(env, read, found)
	if err != nil || len(members) == 0 {
		return nil, nil, err
	}
	fields := make([]types.Field, len(members[0].names))
	for i, name := range members[0].names {
		fields[i] = types.Field{Name: name, Type: types.Void, Nullable: true}
		if read.Schema != nil {
			if j := env.Conf.FieldIndex(read.Schema.Fields, name); j >= 0 {
				fields[i] = read.Schema.Fields[j]
				fields[i].Nullable = true
				continue
			}
		}
		for _, m := range members {
			fields[i].Type = widerPartition(fields[i].Type, partitionType(env, m.values[i], read.Detect))
		}
	}
	var files []*format.File
	var texts [][]string
	for _, m := range members {
		if m.excluded {
			continue
		}
		for i, value := range m.values {
			m.values[i] = unescape(value)
		}
		files, texts = append(files, m.File), append(texts, m.values)
	}
	return files, fields, storePartitions(env, read.Options, files, fields, texts)
}

var (
	partitionDate      = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	partitionTimestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d)?$`)
)

// partitionType takes the value as it is escaped. Spark undoes that only to look for a timestamp.
func partitionType(env table.Env, text string, load bool) types.Type {
	if text == nullPartition {
		return types.Void
	}
	// Load keeps the zeros of zip=00501, but not of month=01.
	if load && len(text) > 2 && detect.HasLeadingZero(text) ||
		!conf.InferPartitionTypes.In(env.Conf) {
		return types.String
	}
	if n, ok := csv.ParseInt(text); ok && n == int64(int32(n)) {
		return types.Int
	} else if ok {
		return types.Long
	}
	if t, ok := number.BigDecimalType(text); ok && t.Scale <= 0 && t.Precision-t.Scale <= types.MaxPrecision {
		return types.Decimal{Precision: t.Precision - t.Scale}
	}
	if _, ok := number.ParseJavaFloat(text, 64); ok {
		return types.Double
	}
	plain := unescape(text)
	if _, ok := datetime.ParseTimestampNTZ(plain); ok && partitionDate.MatchString(text) {
		return types.Date
	} else if ok && partitionTimestamp.MatchString(plain) {
		return env.Conf.Timestamp()
	} else if _, ok := datetime.ParseTime(plain); ok && conf.TimeEnabled.In(env.Conf) && partitionTime.MatchString(plain) {
		return types.Time{Precision: types.MaxTimePrecision}
	}
	return types.String
}

var partitionTime = regexp.MustCompile(`^\d\d:\d\d:\d\d(\.\d{1,6})?$`)

func widerPartition(a, b types.Type) types.Type {
	switch {
	case a == b || b == types.Void:
		return a
	case a == types.Void:
		return b
	case (a == types.Double || b == types.Double) && a != types.Int && b != types.Int:
		// A double would lose digits of a bigint or a decimal.
		return types.String
	}
	if wider := coerce.WiderWithoutStrings(a, b, false); wider != nil {
		return wider
	}
	return types.String
}

func storePartitions(env table.Env, o format.Options, files []*format.File, fields []types.Field, texts [][]string) error {
	if len(fields) == 0 {
		return nil
	}
	dialect, err := csv.ParseOptions(map[string]string{"nullValue": nullPartition}, env.Conf)
	if err != nil {
		return err
	}
	if dialect.Zone, err = zoneOption(env, o); err != nil {
		return err
	}
	columns := make([]csv.Column, len(fields))
	for i, f := range fields {
		if coerce.IsNested(f.Type) || f.Type == types.CalendarInterval || f.Type == types.Variant {
			return badPartitionType(f)
		}
		columns[i] = csv.Column{Name: f.Name, Type: f.Type, Field: i}
		if f.Type == types.Void {
			columns[i].Type = types.String
		}
	}
	decoder, values := csv.NewDecoder(dialect, columns, len(columns)), make([]*vector.Vector, len(columns))
	for i, c := range columns {
		values[i] = vector.New(c.Type, len(files))
	}
	decoder.Bind(values)
	for row, f := range files {
		if fault := decoder.DecodeFields("", texts[row], row); fault != nil {
			return sparkerr.New("INVALID_PARTITION_VALUE", "The partition value %q of %s is not a valid %s, as the column `%s` needs.",
				fault.Value, f.Path, types.SQL(fault.Column.Type), fault.Column.Name)
		}
		for _, column := range values {
			f.Partition = append(f.Partition, column.Get(row))
		}
	}
	return nil
}

func badPartitionType(f types.Field) error {
	return sparkerr.New("INVALID_PARTITION_COLUMN_DATA_TYPE",
		"The column `%s` of the type %s cannot be a partition column.", f.Name, types.SQL(f.Type))
}

// PartitionFolder returns the name of the folder for a partition column's value, as text. Null is "".
func PartitionFolder(column, value string) string {
	return string(appendEscaped(append(appendEscaped(nil, column), '='), cmp.Or(value, nullPartition)))
}
