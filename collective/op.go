package collective

import "unsafe"

// An Op combines two values of type T. It must be associative, apart from
// rounding: the table fixes where the brackets go, so results repeat to the bit.
type Op[T any] struct{ kernel }

// A kernel is an operator with its type erased.
type kernel interface {
	// combine works element by element. The result may be one of the operands.
	combine(result, left, right []byte)
	code() opCode
}

type opCode uint8

const (
	sumOp opCode = iota + 1
	productOp
	minOp
	maxOp
	andOp
	orOp
	xorOp
	commutativeOp
	orderedOp
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Real is any integer or floating-point type.
type Real interface{ Integer | ~float32 | ~float64 }

// Number is any numeric type.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Sum returns the operator +.
func Sum[T Number]() Op[T] { return Op[T]{sum[T]{}} }

// Product returns the operator *.
func Product[T Number]() Op[T] { return Op[T]{product[T]{}} }

// Min returns the operator that Go's min is.
func Min[T Real]() Op[T] { return Op[T]{minimum[T]{}} }

// Max returns the operator that Go's max is.
func Max[T Real]() Op[T] { return Op[T]{maximum[T]{}} }

// And returns the operator &.
func And[T Integer]() Op[T] { return Op[T]{and[T]{}} }

// Or returns the operator |.
func Or[T Integer]() Op[T] { return Op[T]{or[T]{}} }

// Xor returns the operator ^.
func Xor[T Integer]() Op[T] { return Op[T]{xor[T]{}} }

// Commutative returns an operator for which f(a, b) equals f(b, a).
func Commutative[T any](f func(a, b T) T) Op[T] { return Op[T]{commutative[T](f)} }

// Ordered returns an operator that need not commute: a always stands for lower
// ranks than b. A call that has no table which keeps that order is refused.
func Ordered[T any](f func(a, b T) T) Op[T] { return Op[T]{ordered[T](f)} }

type (
	sum[T Number]      struct{}
	product[T Number]  struct{}
	minimum[T Real]    struct{}
	maximum[T Real]    struct{}
	and[T Integer]     struct{}
	or[T Integer]      struct{}
	xor[T Integer]     struct{}
	commutative[T any] func(a, b T) T
	ordered[T any]     func(a, b T) T
)

func (sum[T]) code() opCode         { return sumOp }
func (product[T]) code() opCode     { return productOp }
func (minimum[T]) code() opCode     { return minOp }
func (maximum[T]) code() opCode     { return maxOp }
func (and[T]) code() opCode         { return andOp }
func (or[T]) code() opCode          { return orOp }
func (xor[T]) code() opCode         { return xorOp }
func (commutative[T]) code() opCode { return commutativeOp }
func (ordered[T]) code() opCode     { return orderedOp }

// operands gives the three their type back, and one length, which frees the
// loops below of bounds checks.
func operands[T any](result, left, right []byte) (r, a, b []T) {
	r = elementsOf[T](result)
	return r, elementsOf[T](left)[:len(r)], elementsOf[T](right)[:len(r)]
}

func (sum[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := vectorSum[T](result, left, right) / int(unsafe.Sizeof(r[0])); i < len(r); i++ {
		r[i] = a[i] + b[i]
	}
}

func (product[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = a[i] * b[i]
	}
}

func (minimum[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = min(a[i], b[i])
	}
}

func (maximum[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = max(a[i], b[i])
	}
}

func (and[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = a[i] & b[i]
	}
}

func (or[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = a[i] | b[i]
	}
}

func (xor[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = a[i] ^ b[i]
	}
}

func (f commutative[T]) combine(result, left, right []byte) {
	ordered[T](f).combine(result, left, right)
}

func (f ordered[T]) combine(result, left, right []byte) {
	r, a, b := operands[T](result, left, right)
	for i := range r {
		r[i] = f(a[i], b[i])
	}
}
