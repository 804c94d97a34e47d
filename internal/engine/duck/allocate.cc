//go:build cgo

// These calls of DuckDB's C API let a C++ exception out, as when a scan's vector meets the memory
// limit. One that reached a Go frame would end the process. Each wrapper reports whether its call succeeded.

#include <stdint.h>

extern "C" {

int duckdb_list_vector_reserve(void *, uint64_t);
void duckdb_vector_ensure_validity_writable(void *);
void duckdb_unsafe_vector_assign_string_element_len(void *, uint64_t, const char *, uint64_t);

bool iskraReserve(void *vector, uint64_t elements) try {
	return duckdb_list_vector_reserve(vector, elements) == 0;
} catch (...) {
	return false;
}

bool iskraMakeNullable(void *vector) try {
	duckdb_vector_ensure_validity_writable(vector);
	return true;
} catch (...) {
	return false;
}

bool iskraAssign(void *vector, uint64_t row, const char *bytes, uint64_t size) try {
	duckdb_unsafe_vector_assign_string_element_len(vector, row, bytes, size);
	return true;
} catch (...) {
	return false;
}
}
