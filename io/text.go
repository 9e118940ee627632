package io

import "github.com/gleed/gleed/internal/format"

// CSV describes delimited text. By default the first row is a header, the separator is detected, and types are
// inferred from all the data. Reading takes Schema, Header, Sep and Encoding; writing takes Header, Sep, Mode,
// Compression and SingleFile. Files named .gz or .zst are decompressed.
func CSV(path string, opts ...Option) Dataset { return describe(format.CSV, path, opts) }

// Header says whether the first row of a CSV file holds the column names, as it does by default. Without one they
// are _c0, _c1 and so on.
func Header(present bool) Option { return func(o *options) { o.Header = &present } }

// Sep sets the text between CSV fields. By default a read detects comma, semicolon, tab or pipe, and a write uses a comma.
func Sep(sep string) Option { return func(o *options) { o.Sep = &sep } }

// Encoding names the character set of a CSV file to read, such as "windows-1252". Without it the text is UTF-8, or
// what its byte order mark says.
func Encoding(name string) Option { return func(o *options) { o.Encoding = &name } }
