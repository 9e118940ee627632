// Package iceberg adds Apache Iceberg's tables and catalogs. It exports nothing, so import it blank:
//
//	import _ "github.com/gleed/gleed/io/iceberg"
//
// A program without the import does not link iceberg-go.
package iceberg

import _ "github.com/gleed/gleed/internal/catalog/icebergcatalog" // It registers the format too.
