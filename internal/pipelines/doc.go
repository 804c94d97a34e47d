// Package pipelines has the test that runs random pipelines on both engines and compares them.
package pipelines
