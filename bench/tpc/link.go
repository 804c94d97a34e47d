//go:build !windows

package main

// Referring to the generators' entry points links them in, in place of the stand-ins in internal/engine/duck.

// void tpch_duckdb_cpp_init(void *);
// void tpcds_duckdb_cpp_init(void *);
// void (*iskraGenerators[])(void *) = {tpch_duckdb_cpp_init, tpcds_duckdb_cpp_init};
import "C"
