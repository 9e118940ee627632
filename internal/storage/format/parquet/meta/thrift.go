package meta

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// wire is a type in Thrift's compact protocol. Apache's library for it sizes lists by what a file claims, so a
// corrupt footer could take gigabytes, and arrow-go keeps its page header type private.
type wire byte

const (
	wireStop wire = iota
	wireTrue
	wireFalse
	wireByte
	wireInt16
	wireInt32
	wireInt64
	wireDouble
	wireBinary
	wireList
	wireSet
	wireMap
	wireStruct
	wireUUID
)

const longList = 15 // the size in a list's first byte that says a varint follows

func wireOf(t reflect.Type) wire {
	switch t.Kind() {
	case reflect.Pointer:
		return wireOf(t.Elem())
	case reflect.Bool:
		return wireTrue
	case reflect.Int8:
		return wireByte
	case reflect.Int32:
		return wireInt32
	case reflect.Int64:
		return wireInt64
	case reflect.Struct:
		return wireStruct
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return wireList
		}
	}
	return wireBinary
}

type field struct {
	id       int64
	wire     wire
	optional bool
}

var layouts sync.Map // reflect.Type to []field

func fieldsOf(t reflect.Type) []field {
	if known, ok := layouts.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		number, optional := strings.CutSuffix(f.Tag.Get("thrift"), ",optional")
		id, _ := strconv.ParseInt(number, 10, 16)
		fields = append(fields, field{id, wireOf(f.Type), optional})
	}
	layouts.Store(t, fields)
	return fields
}
