package meta

// Message is a struct that stands on its own in a file.
type Message interface {
	Footer | RowGroup | PageHeader | ColumnIndex | OffsetIndex | BloomFilterHeader
}

// ColumnIndex bounds the values of each data page of a chunk, as Statistics does.
type ColumnIndex struct {
	NullPages []bool   `thrift:"1"`
	Min       [][]byte `thrift:"2"`
	Max       [][]byte `thrift:"3"`
	Order     int32    `thrift:"4"` // 0 promises none
	Nulls     []int64  `thrift:"5,optional"`
}

// OffsetIndex says where each data page of a chunk is.
type OffsetIndex struct {
	Pages []PageLocation `thrift:"1"`
}

// PageLocation is a page with its header.
type PageLocation struct {
	Offset   int64 `thrift:"1"`
	Size     int32 `thrift:"2"`
	FirstRow int64 `thrift:"3"` // in its row group
}

// BloomFilterHeader precedes the bits of a Bloom filter.
type BloomFilterHeader struct {
	Bytes       int32       `thrift:"1"`
	Algorithm   FirstChoice `thrift:"2"` // split blocks
	Hash        FirstChoice `thrift:"3"` // XXH64
	Compression FirstChoice `thrift:"4"` // none
}

// FirstChoice is a union of which only the first member is known.
type FirstChoice struct {
	Chosen *Flag `thrift:"1,optional"`
}
