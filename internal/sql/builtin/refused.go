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
	{"sketches", `approx_top_k* count_min_sketch hll_sketch_* hll_union* kll_merge_agg_* kll_sketch_*
		theta_difference theta_intersection* theta_sketch_* theta_union*`},
	{"the VARIANT type", `is_variant_null parse_json schema_of_variant schema_of_variant_agg to_variant_object
		try_parse_json try_variant_get variant_explode variant_explode_outer variant_get`},
	{"XML", `from_xml schema_of_xml to_xml`},
	{"collations", `collate collations`},
	{"the TIME type", `current_time make_time time time_diff time_trunc to_time try_to_time`},
	{"geospatial types", `st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid`},
	{"calls to Java methods", `java_method reflect try_reflect`},
	{"Avro and Protobuf values", `from_avro from_protobuf schema_of_avro to_avro to_protobuf`},
	{"exponential weights and interpolation in the pandas API on Spark", `ewm null_index`},
	{"Spark's introspection", `input_file_block_length input_file_block_start python_worker_logs sql_keywords`},
}
