package builtin

import "strings"

// Refused reports whether name is one of Spark's functions that iskra lacks, and names the feature that it belongs to.
func Refused(name string) (feature string, ok bool) {
	name = strings.ToLower(name)
	for _, group := range refusedFuncs {
		for pattern := range strings.FieldsSeq(group.names) {
			if prefix, wild := strings.CutSuffix(pattern, "*"); name == pattern || wild && strings.HasPrefix(name, prefix) {
				return group.feature, true
			}
		}
	}
	return "", false
}

// refusedFuncs lists the names by feature. A * stands for any ending.
var refusedFuncs = [...]struct{ feature, names string }{
	{"sketches other than HLL and theta", `approx_top_k* count_min_sketch kll_merge_agg_* kll_sketch_*`},
	{"collations", `collate collations`},
	{"geospatial types", `st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid`},
	{"calls to Java methods", `java_method reflect try_reflect`},
	{"Avro and Protobuf values", `from_avro from_protobuf schema_of_avro to_avro to_protobuf`},
	{"exponential weights and interpolation in the pandas API on Spark", `ewm null_index`},
	{"Spark's introspection", `input_file_block_length input_file_block_start python_worker_logs sql_keywords`},
}
