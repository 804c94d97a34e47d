//go:build cgo

// DuckDB makes these calls once for each state, which is too often to enter Go.

#include <stdint.h>
#include <string.h>

extern "C" {

void *duckdb_aggregate_function_get_extra_info(void *);

uint64_t iskraFoldSize(void *info) { return *(uint64_t *)duckdb_aggregate_function_get_extra_info(info); }

void iskraFoldInit(void *info, void *state) { memset(state, 0, iskraFoldSize(info)); }
}
