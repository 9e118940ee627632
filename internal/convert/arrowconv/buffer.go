package arrowconv

import (
	"reflect"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// collected is the allocator of NewBuffer's buffers, by which they are known again.
type collected struct{ *memory.GoAllocator }

// NewBuffer wraps bytes of the Go heap that will never change, so that an import need not copy them.
func NewBuffer(data []byte) *memory.Buffer { return memory.NewBufferWithAllocator(data, collected{}) }

// outlivesRelease reports whether a buffer's memory is surely left to the garbage collector. Bytes that a caller has
// wrapped may be anything, such as a mapped file. Arrow has no accessor for a buffer's allocator, so its field is read;
// should that go, everything is copied.
func outlivesRelease(buffer *memory.Buffer) bool {
	for buffer.Parent() != nil {
		buffer = buffer.Parent()
	}
	field := reflect.ValueOf(buffer).Elem().FieldByName("mem")
	if field.Kind() != reflect.Interface || field.IsNil() {
		return false
	}
	allocator := field.Elem().Type()
	return allocator == reflect.TypeFor[collected]() || buffer.Mutable() && allocator == reflect.TypeFor[*memory.GoAllocator]()
}

// keep returns bytes from to to of a buffer, copied unless they are aligned and will stay.
func keep(buffer *memory.Buffer, from, to, width int) []byte {
	if from == to {
		return nil
	}
	data := buffer.Bytes()[from:to:to]
	if outlivesRelease(buffer) && uintptr(unsafe.Pointer(&data[0]))%uintptr(min(width, 8)) == 0 {
		return data
	}
	return append(make([]byte, 0, (len(data)+15)&^15), data...)
}
