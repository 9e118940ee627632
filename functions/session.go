package functions

// CurrentCatalog returns the name of the session's current catalog.
func CurrentCatalog() Column { return call("current_catalog") }

// CurrentDatabase returns the name of the session's current database.
func CurrentDatabase() Column { return call("current_database") }

// CurrentSchema is CurrentDatabase.
func CurrentSchema() Column { return call("current_schema") }

// CurrentUser returns the name of the user who runs the engine.
func CurrentUser() Column { return call("current_user") }

// Version returns the version of Spark that runs the query, or whose behaviour the embedded engine has.
func Version() Column { return call("version") }
