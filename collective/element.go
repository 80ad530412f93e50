package collective

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"sync"
	"unsafe"
)

// An element describes the type of a call's data.
type element struct {
	reflect.Type
	size   int
	digest uint32
}

var elements sync.Map // reflect.Type to element

// begin starts a call on elements of type T.
func begin[T any](c *Comm) error {
	if err := c.ready(); err != nil {
		return err
	}
	if t := reflect.TypeFor[T](); t != c.element.Type {
		return c.setElement(t)
	}
	return nil
}

func (c *Comm) setElement(t reflect.Type) error {
	known, ok := elements.Load(t)
	if !ok {
		if !isPlain(t) {
			return c.fail(fmt.Errorf("rank %d: cannot send elements of type %v: use numbers, or arrays and structs of numbers", c.rank, t))
		}
		known, _ = elements.LoadOrStore(t, element{t, int(t.Size()), crc32.ChecksumIEEE(fmt.Append(nil, t, t.Size()))})
	}
	c.element = known.(element)
	return nil
}

// isPlain reports whether a value is nothing but its bytes. A pointer would mean
// nothing in another process, and copying it as bytes would hide it from the
// garbage collector.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Complex128
}

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(*new(T))))
}

// elementsOf undoes bytesOf, for data that is not empty.
func elementsOf[T any](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}
