package vector

// FlatSize estimates the bytes that b would take without dictionaries and constants.
func (b *Batch) FlatSize() (size int64) {
	for _, v := range b.Columns {
		switch {
		case v.Dict != nil:
			size += v.Dict.Size() * int64(v.Len) / int64(v.Dict.Len)
		case v.IsConstant():
			size += v.Size() * int64(v.Len)
		default:
			size += v.Size()
		}
	}
	return size
}
