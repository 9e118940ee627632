// Package meta reads and writes Parquet's footers and page headers.
//
// The structs hold the parts of parquet.thrift that Gleed uses. A tag gives the field's id, and "optional" if it may
// be absent; an optional field is not written when it is the zero value.
package meta

// Physical is how a column's values are stored.
type Physical int32

// The physical types.
const (
	Boolean Physical = iota
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedByteArray
)

// Repetition says how often a field occurs in its parent.
type Repetition int32

// The repetitions.
const (
	Required Repetition = iota
	Optional
	Repeated
)

// Converted is the older form of a Logical type.
type Converted int32

// The converted types.
const (
	UTF8 Converted = iota
	Map
	MapKeyValue
	List
	Enum
	Decimal
	Date
	TimeMillis
	TimeMicros
	TimestampMillis
	TimestampMicros
	Unsigned8
	Unsigned16
	Unsigned32
	Unsigned64
	Signed8
	Signed16
	Signed32
	Signed64
	JSON
	BSON
	Interval
)

// Encoding is how a page's values or levels are laid out.
type Encoding int32

// The encodings.
const (
	Plain Encoding = iota
	_
	PlainDictionary
	RLE
	BitPacked
	DeltaBinaryPacked
	DeltaLengthByteArray
	DeltaByteArray
	RLEDictionary
	ByteStreamSplit
)

// Codec is how pages are compressed.
type Codec int32

// The codecs.
const (
	Uncompressed Codec = iota
	Snappy
	Gzip
	LZO
	Brotli
	LZ4Hadoop
	Zstd
	LZ4Raw
)

// PageType is what a page holds.
type PageType int32

// The page types.
const (
	DataPage PageType = iota
	IndexPage
	DictionaryPage
	DataPageV2
)

// Footer describes a file.
type Footer struct {
	Version      int32         `thrift:"1"`
	Schema       []Element     `thrift:"2"`
	Rows         int64         `thrift:"3"`
	RowGroups    []Encoded     `thrift:"4"`
	Properties   []Property    `thrift:"5,optional"`
	CreatedBy    string        `thrift:"6,optional"`
	ColumnOrders []ColumnOrder `thrift:"7,optional"`
}

// Encoded is a struct that is left as it is in the file.
type Encoded struct {
	Bytes  []byte
	Offset int // from the start of what was decoded
}

// Property is an entry of a footer's free-form metadata.
type Property struct {
	Key   string `thrift:"1"`
	Value string `thrift:"2,optional"`
}

// ColumnOrder is the order that a column's statistics are in.
type ColumnOrder struct {
	TypeDefined *Flag `thrift:"1,optional"`
}

// Flag is a member of a union that has no content.
type Flag struct{}

// Element is a node of the schema tree, which a footer lists depth first.
type Element struct {
	Physical   *Physical   `thrift:"1,optional"`
	Length     int32       `thrift:"2,optional"`
	Repetition *Repetition `thrift:"3,optional"`
	Name       string      `thrift:"4"`
	Children   int32       `thrift:"5,optional"`
	Converted  *Converted  `thrift:"6,optional"`
	Scale      *int32      `thrift:"7,optional"`
	Precision  *int32      `thrift:"8,optional"`
	ID         int32       `thrift:"9,optional"`
	Logical    Logical     `thrift:"10,optional"`
}

// Logical is what a column's values mean. At most one member is set.
type Logical struct {
	String    *Flag        `thrift:"1,optional"`
	Map       *Flag        `thrift:"2,optional"`
	List      *Flag        `thrift:"3,optional"`
	Enum      *Flag        `thrift:"4,optional"`
	Decimal   *DecimalType `thrift:"5,optional"`
	Date      *Flag        `thrift:"6,optional"`
	Time      *TimeType    `thrift:"7,optional"`
	Timestamp *TimeType    `thrift:"8,optional"`
	Integer   *IntegerType `thrift:"10,optional"`
	Null      *Flag        `thrift:"11,optional"`
	JSON      *Flag        `thrift:"12,optional"`
	UUID      *Flag        `thrift:"14,optional"`
	Float16   *Flag        `thrift:"15,optional"`
	Variant   *VariantType `thrift:"16,optional"`
}

// VariantType annotates a group that holds a variant.
type VariantType struct {
	Version int8 `thrift:"1,optional"`
}

// DecimalType annotates an unscaled integer.
type DecimalType struct {
	Scale     int32 `thrift:"1"`
	Precision int32 `thrift:"2"`
}

// TimeType annotates a time of day or a timestamp.
type TimeType struct {
	UTC  bool     `thrift:"1"`
	Unit TimeUnit `thrift:"2"`
}

// TimeUnit has one member set.
type TimeUnit struct {
	Millis *Flag `thrift:"1,optional"`
	Micros *Flag `thrift:"2,optional"`
	Nanos  *Flag `thrift:"3,optional"`
}

// IntegerType annotates an integer.
type IntegerType struct {
	Bits   int8 `thrift:"1"`
	Signed bool `thrift:"2"`
}

// RowGroup has a chunk for each leaf of the schema.
type RowGroup struct {
	Columns []Column `thrift:"1"`
	Bytes   int64    `thrift:"2"`
	Rows    int64    `thrift:"3"`
}

// Column is where to find a chunk.
type Column struct {
	OtherFile string `thrift:"1,optional"`
	Offset    int64  `thrift:"2"`
	Chunk     *Chunk `thrift:"3,optional"`
	// These are the two parts of the page index.
	OffsetIndexAt   int64 `thrift:"4,optional"`
	OffsetIndexSize int32 `thrift:"5,optional"`
	ColumnIndexAt   int64 `thrift:"6,optional"`
	ColumnIndexSize int32 `thrift:"7,optional"`
	Encrypted       *Flag `thrift:"8,optional"`
}

// Chunk describes the pages of one leaf in one row group.
type Chunk struct {
	Physical         Physical   `thrift:"1"`
	Encodings        []Encoding `thrift:"2"`
	Path             []string   `thrift:"3"`
	Codec            Codec      `thrift:"4"`
	Entries          int64      `thrift:"5"` // values, nulls and empty lists
	Size             int64      `thrift:"6"`
	CompressedSize   int64      `thrift:"7"`
	DataOffset       int64      `thrift:"9"`
	DictionaryOffset int64      `thrift:"11,optional"`
	Statistics       Statistics `thrift:"12,optional"`
	BloomFilterAt    int64      `thrift:"14,optional"`
}

// Statistics bound a chunk's values, in the PLAIN encoding without a length.
type Statistics struct {
	SignedMax []byte `thrift:"1,optional"`
	SignedMin []byte `thrift:"2,optional"`
	Nulls     *int64 `thrift:"3,optional"`
	Distinct  int64  `thrift:"4,optional"`
	Max       []byte `thrift:"5,optional"`
	Min       []byte `thrift:"6,optional"`
}

// PageHeader precedes each page.
type PageHeader struct {
	Type           PageType          `thrift:"1"`
	Size           int32             `thrift:"2"`
	CompressedSize int32             `thrift:"3"`
	CRC            *int32            `thrift:"4,optional"`
	Data           *DataHeader       `thrift:"5,optional"`
	Dictionary     *DictionaryHeader `thrift:"7,optional"`
	DataV2         *DataHeaderV2     `thrift:"8,optional"`
}

// DataHeader describes a page whose levels are compressed with its values.
type DataHeader struct {
	Entries     int32    `thrift:"1"`
	Encoding    Encoding `thrift:"2"`
	DefEncoding Encoding `thrift:"3"`
	RepEncoding Encoding `thrift:"4"`
}

// DictionaryHeader describes a chunk's dictionary.
type DictionaryHeader struct {
	Entries  int32    `thrift:"1"`
	Encoding Encoding `thrift:"2"`
}

// DataHeaderV2 describes a page whose levels come before its compressed values.
type DataHeaderV2 struct {
	Entries    int32    `thrift:"1"`
	Encoding   Encoding `thrift:"4"`
	DefBytes   int32    `thrift:"5"`
	RepBytes   int32    `thrift:"6"`
	Compressed *bool    `thrift:"7,optional"`
}
