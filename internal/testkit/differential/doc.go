// Package differential has the tests that run random pipelines in two ways and compare the rows:
// on both engines, and whole against step by step.
package differential
