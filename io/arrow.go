package io

import "github.com/gleed/gleed/internal/storage"

// Arrow describes Arrow IPC files (Feather version 2) and streams, which a read tells apart by their content. Reading
// takes Schema. Writing takes Compression, which is "none" (the default), "lz4" or "zstd", and the options of every
// write. It makes files, but a SingleFile named .arrows is a stream.
func Arrow(path string, opts ...Option) Dataset { return describe(storage.Arrow, path, opts) }
