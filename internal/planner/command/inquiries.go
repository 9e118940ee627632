package command

import "github.com/gleed/gleed/internal/plan/unresolved"

// Listing is what a SHOW lists.
type Listing uint8

// The listings.
const (
	Catalogs Listing = iota
	CurrentDatabase
	Databases
	Tables
	TablesExtended
	Views
	AllFunctions
	UserFunctions
	SystemFunctions
)

// Show lists what is in a catalog or a database, which is the current one if In is empty.
type Show struct {
	OfCatalog
	Listing
	In []string
	// Pattern has alternatives that are separated by |, with * for any text. Nil matches all.
	Pattern *string
}

// Aspect is what is asked about a table.
type Aspect uint8

// The aspects.
const (
	Description Aspect = iota
	Columns
	Definition
	Partitions
	Properties
)

// DescribeTable is DESCRIBE, or a SHOW that is about one table or view.
type DescribeTable struct {
	OfCatalog
	Name []string
	Aspect
	Extended bool
	Partition
	// Column narrows a Description, and Key the Properties.
	Column []string
	Key    string
}

// DescribeQuery lists the columns of a query.
type DescribeQuery struct {
	OfSession
	Query unresolved.Node
}

// DescribeDatabase describes one.
type DescribeDatabase struct {
	OfCatalog
	Name     []string
	Extended bool
}

// DescribeFunction describes one.
type DescribeFunction struct {
	OfCatalog
	Name     []string
	Extended bool
	// Silent only requires it to be there, as REFRESH FUNCTION has nothing to do.
	Silent bool
}
