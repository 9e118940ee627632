// Package internal holds the engine, in groups that import only those below them:
//
//	dev        benchmarks, generators and test kits, which the library never imports
//	backend    runs a plan: in this process, or on a Spark cluster
//	api        what the public packages share: user functions, arguments, rendering
//	planner    SQL parser, analyzer, optimizer and physical planner
//	catalog    the names of views and functions
//	storage    stores, file formats and table layouts
//	convert    Go values, Arrow arrays and database rows as vectors
//	exec       operators and pipelines
//	plan       unresolved and logical plans, and the contracts of data sources
//	expr       expressions, their evaluator and the built-in functions
//	semantics  Spark's and Java's rules for types, numbers, dates and text
//	columnar   types, vectors, hash tables, sorting and spilling
//	base       errors, settings, the memory budget and an action's environment
//
// docs/architecture.md follows a query through them.
package internal
