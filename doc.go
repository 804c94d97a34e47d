// Package iskra is Spark's DataFrame API and SQL for Go. It runs inside the program, with no
// JVM, and gives Spark's answers.
//
// [Open] returns a [Session], which makes each [DataFrame] from files, SQL or Go values.
// Transformations such as [DataFrame.Filter] only build a plan, so they chain and return no error.
// Actions such as [DataFrame.Show] and [Collect] take a context and run the plan. They return
// any mistake in it as a *sparkerr.Error, with Spark's condition and the line of Go that made it.
//
// Package fn has the built-in functions, package udf turns Go functions into columns, and
// package value has Go types for decimals, dates and intervals.
//
// A Session is safe for concurrent use. The other types are immutable values: a method returns a
// changed copy.
package iskra
