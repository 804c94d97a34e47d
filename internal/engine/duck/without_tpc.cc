//go:build cgo

// DuckDB's bindings link the TPC-H and TPC-DS data generators, whose licence is not open source. Each is an archive
// that only its describe function draws in, so with the two functions defined here the linker leaves them out.

#include <stdint.h>

namespace {

// Layout 2 of the descriptor in duckdb_static_extension.h, which the bindings do not export.
struct Descriptor {
	uint32_t version;
	void *set_error, *internal;
	const char *name, *extension_version, *api_version;
	void *entry_points[3];
	void (*database_callback)(void *);
};

// With a database callback and no entry point, DuckDB neither lists nor loads the name as an extension.
int32_t describeNothing(Descriptor *descriptor, const char *name) {
	descriptor->version = 2;
	descriptor->name = name;
	descriptor->database_callback = [](void *) {};
	return 0;
}

} // namespace

// A weak definition gives way in a program that asks for the generators, as bench/tpc does.
// MinGW does not reliably resolve one from another object file.
#ifdef _WIN32
#define REPLACEABLE
#else
#define REPLACEABLE __attribute__((weak))
#endif

extern "C" {

REPLACEABLE int32_t duckdb_extension_tpch_describe(Descriptor *d) { return describeNothing(d, "no_tpch"); }

REPLACEABLE int32_t duckdb_extension_tpcds_describe(Descriptor *d) { return describeNothing(d, "no_tpcds"); }
}
