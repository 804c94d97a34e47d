// Package e2e has the tests of the whole public API, on the embedded engine and on a cluster.
package e2e
