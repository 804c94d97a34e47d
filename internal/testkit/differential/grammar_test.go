//go:build cgo

package differential

import (
	"regexp"
	"strings"
)

// kind is a type of column, by its name in the templates.
type kind string

var kinds = []kind{"bool", "byte", "int", "long", "float", "double", "dec",
	"wide", "str", "bin", "date", "ts", "ntz", "span", "ints", "strs", "time"}

var sqlTypes = map[kind]string{
	"bool": "BOOLEAN", "byte": "TINYINT", "int": "INT", "long": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "dec": "DECIMAL(9,2)",
	"wide": "DECIMAL(38,10)", "str": "STRING", "bin": "BINARY", "date": "DATE", "ts": "TIMESTAMP", "ntz": "TIMESTAMP_NTZ",
	"span": "INTERVAL DAY TO SECOND", "ints": "ARRAY<INT>", "strs": "ARRAY<STRING>", "time": "TIME", "var": "VARIANT",
}

func list(text string) []string {
	return regexp.MustCompile(`\s*(;|\n)\s*`).Split(strings.TrimSpace(text), -1)
}

// awkward has the values of each kind, other than null, as they are cast to it.
var awkward = map[kind][]string{
	"bool":  list(`true; false`),
	"byte":  list(`0; 1; -1; 3; 127; -128`),
	"int":   list(`0; 1; -1; 2; 7; -15; 65; 1000; 2147483647; -2147483648`),
	"long":  list(`0; 1; -1; 7; 86400; 4294967296; 9007199254740993; 9223372036854775807; -9223372036854775808`),
	"float": list(`'0'; '-0.0'; '0.1'; '-2.5'; '16777216'; 'NaN'; 'Inf'; '3.4028235e38'; '1e-40'`),
	"double": list(
		`'0'; '-0.0'; '1'; '0.1'; '0.5'; '-2.5'; '1234.565'; '1e7'; '2147483647.5'; '9.223372036854775807e18'; 'NaN'; 'Inf'; '-Inf'; '1.7976931348623157e308'; '4.9e-324'`),
	"dec": list(`0; 1; -0.01; 0.5; 2.5; -2.55; 100; 9999999.99; -9999999.99`),
	"wide": list(
		`0; 1; -0.0000000001; 0.3333333333; 2.5; 12345678901234567890.5; 9999999999999999999999999999.9999999999; -9223372036854775808.5`),
	"str": list(
		`''; ' '; 'a'; 'A'; 'ab,a,'; ' x y '; 'é'; 'e\u0301'; 'Straße'; 'İ'; 'ΟΔΟΣ'; '😀b'; '\uFFFD'; 'a\tb\n'; 'a\u0000'; '%_'; 'it\'s'; 'true'
		'7'; ' -12 '; '1.50'; '1e3'; 'NaN'; '2147483648'; '2024-02-29'; '2024-03-10 02:30:00'; '{"a":[1,null]}'`),
	"bin": list(`X''; X'00'; X'61'; X'FF80'; X'C3A9'`),
	"date": list(
		`'1970-01-01'; '1969-12-31'; '2024-02-29'; '2023-01-31'; '2024-03-10'; '2018-11-04'; '2021-01-03'; '1582-10-10'; '0001-01-01'; '9999-12-31'`),
	"ts": list(
		`'1970-01-01 00:00:00Z'; '1969-12-31 23:59:59.999999Z'; '2024-03-10 06:59:59.5Z'; '2024-03-10 07:00:00Z'; '2024-11-03 05:30:00Z'
		'2024-11-03 06:30:00Z'; '2018-11-04 03:00:00Z'; '2024-02-29 23:30:00Z'; '1800-01-01 00:00:00Z'; '2300-07-01 12:00:00Z'; '9999-12-30 23:59:59Z'`),
	"ntz": list(
		`'1970-01-01'; '1969-12-31 23:59:59.5'; '2024-03-10 02:30:00'; '2024-11-03 01:30:00'; '2018-11-04 00:00:00'; '2024-01-31 12:00:00'; '0001-01-02'`),
	"span": list(`INTERVAL 0 SECONDS; INTERVAL 1 MICROSECOND; INTERVAL -90 MINUTES; INTERVAL 1 DAY; INTERVAL 25 HOURS; INTERVAL -400 DAYS`),
	"ints": list(`array(); array(NULL); array(1); array(3, 1, 2); array(1, NULL, 1); array(2147483647, -2147483648, 0)`),
	"time": list(`'00:00'; '00:00:00.000001'; '09:05:07.5'; '12:00'; '23:59:59.999999'`),
	"var": list(`parse_json('null'); parse_json('1.50'); parse_json('"7"'); parse_json('[1,"a",null,[2]]'); parse_json('{"a":[1,{"b":2e0}],"é":true}')
		parse_json('{}'); parse_json('"2024-03-10 02:30:00"'); 9223372036854775807; '-0.0'::double; DATE '2024-02-29'; X'FF'`),
	"strs": list(`array(); array(NULL); array(''); array('b', 'a', 'B'); array('é', NULL, 'é', '😀')`),
}

// A template's holes name kinds. <T> is the kind that is wanted, <any> is one kind throughout,
// and <num> is any number, each time anew. <small> is an int from -4 to 4.

// ofAnyKind and total never fail, so where an engine evaluates them cannot matter.
var ofAnyKind = list(
	`coalesce(<T>, <T>); if(<bool>, <T>, <T>); CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> END; nullif(<T>, <T>); nvl2(<any>, <T>, <T>)
	greatest(<T>, <T>); least(<T>, <T>, <T>); get(array(<T>, <T>), <small>); named_struct('f', <T>, 'g', <any>).f; try_element_at(map(1, <T>, 2, <T>), <small>)
	CASE <any> WHEN <any> THEN <T> ELSE <T> END; array_max(array(<T>, <T>)); get(sort_array(array(<T>, <T>)), 0)`)

// converted adds to total what involves a variant, a time or XML. A variant cannot be compared, so it is a hole in a template, and never a key.
var converted = map[kind][]string{
	"var": list(`try_parse_json(<str>); CAST(<num> AS VARIANT); CAST(<str> AS VARIANT); CAST(<ts> AS VARIANT); CAST(<strs> AS VARIANT); CAST(<date> AS VARIANT)
		to_variant_object(named_struct('a', <ints>, 'b', <var>, 'c', <ntz>)); variant_get(<var>, '$.a'); variant_get(<var>, '$[0]'); coalesce(<var>, <var>); if(<bool>, <var>, <var>)`),
	"time":   list(`try_cast(<str> AS TIME); time_trunc('minute', <time>); try_cast(string(<time>) AS TIME); make_time(pmod(<int>, 24), pmod(<byte>, 60), 1.5)`),
	"bool":   list(`is_variant_null(<var>); try_cast(<var> AS BOOLEAN)`),
	"int":    list(`try_cast(<var> AS INT); try_variant_get(<var>, '$.a[0]', 'int'); hour(<time>); second(<time>)`),
	"long":   list(`try_cast(<var> AS BIGINT); time_diff('second', <time>, <time>)`),
	"double": list(`try_cast(<var> AS DOUBLE)`),
	"dec":    list(`try_cast(<var> AS DECIMAL(9,2))`),
	"str":    list(`to_json(<var>); schema_of_variant(<var>); try_variant_get(<var>, '$.b', 'string'); string(<time>); to_xml(struct(<num> AS _a, <ts> AS b, <ints> AS c))`),
	"date":   list(`try_cast(<var> AS DATE)`),
	"ts":     list(`try_cast(<var> AS TIMESTAMP)`),
	"ints":   list(`try_cast(<var> AS ARRAY<INT>); try_cast(from_xml(to_xml(struct(<ints> AS a)), 'a ARRAY<BIGINT>').a AS ARRAY<INT>)`),
	"strs":   list(`try_cast(<var> AS ARRAY<STRING>)`),
}

var total = map[kind][]string{
	"bool": list(
		`<any> = <any>; <any> < <any>; <any> >= <any>; <any> <=> <any>; <any> != <any>; <num> = <num>; <num> < <num>; <any> IS NULL; <any> IN (<any>, <any>)
		<any> BETWEEN <any> AND <any>; <bool> AND <bool>; <bool> OR <bool>; NOT <bool>; isnan(<double>); <date> < <ts>; <ntz> <= <ts>; startswith(<str>, <str>)
		contains(<str>, <str>); endswith(<str>, <str>); <str> LIKE '_%b%'; <str> ILIKE 'a%'; <str> RLIKE '^\\w+$'; array_contains(<ints>, <int>)
		arrays_overlap(<strs>, <strs>); exists(<ints>, x -> x > <int>); forall(<strs>, x -> x < <str>); try_cast(<str> AS BOOLEAN); try_cast(<num> AS BOOLEAN)
		struct(<any> AS a, <int> AS b) < struct(<any> AS a, <int> AS b); array_contains(array(<any>, <any>), <any>)`),
	"byte": list(`try_cast(<num> AS TINYINT); try_add(<byte>, <byte>); try_multiply(<byte>, <byte>); <byte> ^ <byte>; ~<byte>`),
	"int": list(
		`try_add(<int>, <int>); try_subtract(<int>, <byte>); try_multiply(<int>, <int>); try_mod(<int>, <int>); pmod(<int>, 7); <int> & <int>; <int> | <byte>
		shiftleft(<int>, <int>); shiftrightunsigned(<int>, <small>); bit_count(<long>); try_cast(<num> AS INT); try_cast(<str> AS INT); length(<str>); octet_length(<str>)
		length(<bin>); ascii(<str>); instr(<str>, <str>); locate(<str>, <str>, <small>); levenshtein(<str>, <str>); find_in_set(<str>, <str>); hash(<any>); hash(<any>, <str>)
		year(<date>); month(<ts>); dayofyear(<date>); weekofyear(<date>); dayofweek(<ts>); hour(<ts>); minute(<ntz>); second(<ts>); quarter(<date>); datediff(<date>, <date>)
		unix_date(<date>); size(<ints>); array_size(<strs>); array_min(<ints>); get(<ints>, <small>); aggregate(<ints>, 0, (s, x) -> s ^ x); regexp_count(<str>, '[a-z]*')`),
	"long": list(
		`try_add(<long>, <int>); try_subtract(<long>, <long>); try_multiply(<long>, <long>); try_mod(<long>, <long>); <long> div 7; <long> ^ <int>; shiftright(<long>, <int>)
		try_cast(<num> AS BIGINT); try_cast(<str> AS BIGINT); try_cast(<ts> AS BIGINT); floor(<double>); ceil(<double>); xxhash64(<any>); crc32(<bin>); unix_micros(<ts>)
		unix_seconds(<ts>); unix_timestamp(<ts>); array_position(<strs>, <str>); timestampdiff(HOUR, <ts>, <ts>); timestampdiff(MONTH, <ts>, <ts>); factorial(<int>)`),
	"float": list(`float(<num>); <float> + <float>; <float> * <float>; - <float>; abs(<float>); try_cast(<str> AS FLOAT)`),
	"double": list(
		`<double> + <num>; <double> - <double>; <double> * <num>; try_divide(<double>, <num>); try_divide(<int>, <long>); try_mod(<double>, <double>); - <double>; abs(<double>)
		sqrt(<double>); signum(<num>); rint(<double>); round(<double>, 2); bround(<double>); nanvl(<double>, <double>); double(<num>); try_cast(<str> AS DOUBLE); double(<ts>)
		months_between(<ts>, <ts>); months_between(<date>, <date>)`),
	"dec": list(
		`try_cast(<num> AS DECIMAL(9,2)); try_cast(<str> AS DECIMAL(9,2)); try_cast(<dec> + <dec> AS DECIMAL(9,2)); try_cast(<dec> * <byte> AS DECIMAL(9,2))
		try_cast(try_divide(<dec>, <dec>) AS DECIMAL(9,2)); abs(<dec>); try_cast(bround(<dec>, 1) AS DECIMAL(9,2))`),
	"wide": list(
		`try_cast(<num> AS DECIMAL(38,10)); try_cast(try_multiply(<wide>, <dec>) AS DECIMAL(38,10)); try_cast(try_add(<wide>, <wide>) AS DECIMAL(38,10))
		try_cast(try_divide(<wide>, <wide>) AS DECIMAL(38,10)); try_cast(try_mod(<wide>, <dec>) AS DECIMAL(38,10))`),
	"str": list(
		`string(<num>); string(<date>); string(<ts>); string(<ntz>); string(<span>); string(<strs>); string(<bool>); <str> || <str>; concat_ws(<str>, <str>, <strs>); upper(<str>); lower(<str>)
		initcap(<str>); trim(<str>); ltrim(<str>, <str>); reverse(<str>); substring(<str>, <int>, <int>); substring(<str>, <small>); left(<str>, <small>); right(<str>, <small>)
		lpad(<str>, <small>, <str>); rpad(<str>, 5, <str>); repeat(<str>, <small>); replace(<str>, <str>, <str>); translate(<str>, <str>, <str>); substring_index(<str>, <str>, <small>)
		overlay(<str>, <str>, <small>); split_part(<str>, <str>, -1); regexp_replace(<str>, '\\s*', '-'); regexp_extract(<str>, '(\\d+)|.', 1); hex(<str>); hex(<long>); bin(<long>); base64(<bin>)
		md5(<str>); soundex(<str>); chr(<int>); url_encode(<str>); date_format(<ts>, 'yyyy-MM-dd HH:mm:ss.SSS XXX'); date_format(<date>, 'E d MMM yy'); array_join(<strs>, <str>)
		array_join(<strs>, ',', <str>); get_json_object(<str>, '$.a[0]'); to_json(named_struct('v', <any>)); format_number(<dec>, 1); mask(<str>); try_element_at(<strs>, -1)`),
	"bin": list(`binary(<str>); <bin> || <bin>; unhex(<str>); substring(<bin>, <small>, <small>); encode(<str>, 'UTF-16BE')`),
	"date": list(
		`date(<ts>); date(<ntz>); try_cast(<str> AS DATE); date_add(<date>, <byte>); date_sub(<date>, <small>); add_months(<date>, <byte>); last_day(<date>); next_day(<date>, 'Tue')
		trunc(<date>, 'week'); trunc(<date>, 'quarter'); <date> + INTERVAL 1 YEAR`),
	"ts": list(
		`timestamp(<date>); timestamp(<ntz>); try_cast(<str> AS TIMESTAMP); <ts> + <span>; <ts> - <span>; <date> + <span>; <ts> + INTERVAL 1 MONTH; <ts> + make_interval(0, 0, 0, <small>, <small>)
		date_trunc('day', <ts>); date_trunc('hour', <ts>); date_trunc('week', <ts>); date_trunc('year', <ts>); timestamp_seconds(<int>); timestampadd(DAY, <small>, <ts>); timestampadd(HOUR, <byte>, <ts>)
		from_utc_timestamp(<ts>, 'America/New_York'); to_utc_timestamp(<ts>, 'Australia/Lord_Howe'); try_to_timestamp(<str>, 'yyyy-MM-dd')`),
	"ntz": list(
		`CAST(<ts> AS TIMESTAMP_NTZ); CAST(<date> AS TIMESTAMP_NTZ); try_cast(<str> AS TIMESTAMP_NTZ); <ntz> + <span>; <ntz> - INTERVAL 1 MONTH; convert_timezone('America/New_York', 'Asia/Kathmandu', <ntz>)`),
	"span": list(
		`<ts> - <ts>; <ntz> - <ntz>; <span> + <span>; - <span>; <span> * <small>; <span> / 7; make_dt_interval(<byte>, <small>, 0, <byte>); abs(<span>)`),
	"ints": list(
		`array(<int>, <int>); concat(<ints>, <ints>); array_distinct(<ints>); array_union(<ints>, <ints>); array_except(<ints>, <ints>); array_intersect(<ints>, <ints>); array_remove(<ints>, <int>)
		array_append(<ints>, <int>); array_repeat(<int>, <small>); sort_array(<ints>, false); array_sort(<ints>); reverse(<ints>); slice(<ints>, -2, 2); filter(<ints>, x -> x < <int>)
		transform(<strs>, (x, i) -> length(x) + i); zip_with(<ints>, <ints>, (x, y) -> try_add(x, y)); flatten(array(<ints>, <ints>)); try_cast(<strs> AS ARRAY<INT>); array_insert(<ints>, -3, <int>)`),
	"strs": list(
		`split(<str>, ','); split(<str>, ''); split(<str>, '[ ,]', <small>); array(<str>, <str>); array_compact(<strs>); sort_array(<strs>); array_prepend(<strs>, <str>); array_distinct(<strs>)
		CAST(<ints> AS ARRAY<STRING>); regexp_extract_all(<str>, '\\p{L}+', 0); transform(<strs>, x -> upper(x))`),
}

// partial may fail or have any type, and inexact may differ in the last digits. They come last in a pipeline.
var (
	partial = list(
		`<num> + <num>; <num> - <num>; <num> * <num>; <num> / <num>; <num> % <num>; pmod(<num>, <num>); <long> div <int>; <wide> div <dec>; - <num>; abs(<num>); round(<num>); round(<num>, -1)
		bround(<num>, 1); floor(<num>); ceil(<num>); floor(<dec>, 1); coalesce(<num>, <num>); greatest(<num>, <num>); array(<num>, <num>); int(<num>); bigint(<num>); tinyint(<num>); smallint(<str>); double(<str>)
		CAST(<num> AS DECIMAL(5,1)); CAST(<str> AS DECIMAL(5,1)); date(<str>); timestamp(<str>); boolean(<str>); int(<ts>); <str> = <int>; <str> + <double>; <str> < <date>; <ints>[<small>]
		element_at(<strs>, <small>); elt(<small>, <str>, <str>); make_date(<int>, <byte>, <byte>); <date> - <date>; <span> / <num>; extract(SECOND FROM <ts>); extract(HOUR FROM <span>)
		map(<str>, <any>); map_from_arrays(<ints>, <strs>); arrays_zip(<ints>, <strs>); sequence(<small>, <small>); conv(<str>, 16, -10); width_bucket(<double>, <double>, <double>, 5)
		int(<var>); parse_json(<str>); <time> + <span>; <time> - <time>; make_timestamp_ntz(<date>, <time>)
		from_json(<str>, 'a ARRAY<INT>'); to_csv(struct(<str>, <num>)); format_string('%5s|%d', <str>, <long>); array_distinct(array(<any>, <any>))`)
	inexact = list(
		`exp(<double>); ln(<double>); log10(<num>); log1p(<double>); pow(<double>, <double>); cbrt(<double>); atan2(<double>, <double>); atan(<num>); tanh(<double>); asin(<double>); hypot(<double>, <double>); degrees(<double>)`)
)

// aggregates do not depend on the order of their rows. <exact> is <T> with -0.0 made 0.0, since either may win a tie.
var aggregates = map[kind][]string{
	"": list(`min(<exact>); max(<exact>)`),
	"long": list(`count(*); count(<any>); count_if(<bool>); sum(<int>); sum(<byte>); bit_xor(<long>); bit_and(<long>)
		try_add(theta_sketch_estimate(theta_sketch_agg(<str>)), hll_sketch_estimate(hll_sketch_agg(<long>)))`),
	"bool":   list(`bool_and(<bool>); bool_or(<bool>)`),
	"double": list(`avg(<int>); sum(signum(<double>)); median(<byte>); percentile(<int>, 0.25); round(var_pop(<byte>), 5)`),
	"wide":   list(`try_cast(sum(<dec>) AS DECIMAL(38,10)); try_cast(avg(<dec>) AS DECIMAL(38,10))`),
	"ints":   list(`sort_array(collect_list(<int>))`),
	"strs":   list(`sort_array(collect_set(<str>))`),
}

// groupedOnly cannot be window functions.
var groupedOnly = list(`count(DISTINCT <any>); count(DISTINCT <any>, <str>); sum(DISTINCT <int>); count(<any>) FILTER (WHERE <bool>)`)
