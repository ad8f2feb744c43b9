package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// width is all that differs between the two instruction sets.
type width struct {
	name  string
	lanes int
}

var (
	avx2   = width{"AVX2", 4}
	avx512 = width{"AVX512", 8}
)

// unroll is the number of vectors in flight, enough to hide the latency of an FMA.
const unroll = 4

func (w width) bytes() int { return 8 * w.lanes }

func (w width) function(name, signature string) {
	TEXT(name+w.name, NOSPLIT, "func"+signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func (w width) vector() VecVirtual {
	if w == avx512 {
		return ZMM()
	}
	return YMM()
}

func (w width) zero() VecVirtual {
	v := w.vector()
	VXORPD(v, v, v)
	return v
}

func (w width) broadcast(from Mem) VecVirtual {
	v := w.vector()
	VBROADCASTSD(from, v)
	return v
}

// scalar broadcasts a float64 parameter.
func (w width) scalar(name string) VecVirtual {
	p, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return w.broadcast(p.Addr)
}

var constants = map[uint64]Mem{}

// bits broadcasts a 64-bit pattern.
func (w width) bits(pattern uint64) VecVirtual {
	if _, ok := constants[pattern]; !ok {
		constants[pattern] = ConstData(fmt.Sprintf("c%016x", pattern), U64(pattern))
	}
	return w.broadcast(constants[pattern])
}

func (w width) constant(value float64) VecVirtual { return w.bits(math.Float64bits(value)) }

func base(name string) Register { return Load(Param(name).Base(), GP64()) }

// stride loads a parameter that counts elements, as bytes.
func stride(name string) Register {
	r := Load(Param(name), GP64())
	SHLQ(Imm(3), r)
	return r
}

func clone(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// laneMasks holds four lanes of ones, then four of zeros. A window onto it masks an AVX2 tail.
var laneMasks = func() Mem {
	m := GLOBL("laneMasks", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(math.MaxUint64*uint64(1-i/4)))
	}
	return m
}()

// mask selects the first count lanes, for a count below w.lanes.
func (w width) mask(count Register) Register {
	t := GP64()
	if w == avx512 {
		XORQ(t, t)
		BTSQ(count, t)
		DECQ(t)
		k := K()
		KMOVW(t.As32(), k)
		return k
	}
	LEAQ(laneMasks, t)
	NEGQ(count)
	m := YMM()
	VMOVUPD(Mem{Base: t, Index: count, Scale: 8, Disp: 32}, m)
	return m
}

// bundle is a few vectors that take each instruction together.
type bundle []VecVirtual

// span is the part of the arrays that one turn of a sweep covers.
type span struct {
	width
	index   Register
	vectors int
	tail    Register // the mask, if the one vector is partial
}

func (s span) fresh() bundle {
	b := make(bundle, s.vectors)
	for i := range b {
		b[i] = s.vector()
	}
	return b
}

func (s span) address(array Register, i int) Mem {
	return Mem{Base: array, Index: s.index, Scale: 8, Disp: i * s.bytes()}
}

// load reads the span of an array. Lanes past the end are zero.
func (s span) load(array Register) bundle {
	b := s.fresh()
	for i, v := range b {
		switch {
		case s.tail == nil:
			VMOVUPD(s.address(array, i), v)
		case s.width == avx512:
			VMOVUPD_Z(s.address(array, i), s.tail, v)
		default:
			VMASKMOVPD(s.address(array, i), s.tail, v)
		}
	}
	return b
}

// singles is address for an array of float32.
func (s span) singles(array Register, i int) Mem {
	return Mem{Base: array, Index: s.index, Scale: 4, Disp: i * s.bytes() / 2}
}

// widen is load for an array of float32 that has whole vectors.
func (s span) widen(array Register) bundle {
	b := s.fresh()
	for i, v := range b {
		if at := s.singles(array, i); at.Disp%64 == 0 { // The array is too large for any cache.
			PREFETCHT0(at.Offset(2048))
		}
		VCVTPS2PD(s.singles(array, i), v)
	}
	return b
}

func (s span) store(b bundle, array Register) {
	for i, v := range b {
		s.storeOne(v, array, i)
	}
}

func (s span) storeOne(v VecVirtual, array Register, i int) {
	switch {
	case s.tail == nil:
		VMOVUPD(v, s.address(array, i))
	case s.width == avx512:
		VMOVUPD(v, s.tail, s.address(array, i))
	default:
		VMASKMOVPD(v, s.tail, s.address(array, i))
	}
}

// each emits an instruction once per vector of the span. An operand is a
// bundle, or one value that all share.
func (s span) each(instruction func(...Op), operands ...any) {
	for i := range s.vectors {
		ops := make([]Op, len(operands))
		for j, operand := range operands {
			if b, ok := operand.(bundle); ok {
				ops[j] = b[i]
			} else {
				ops[j] = operand.(Op)
			}
		}
		instruction(ops...)
	}
}

// quadratic returns c0 + c1 t + c2 t^2.
func (s span) quadratic(t bundle, c0, c1, c2 Op) bundle {
	p := s.fresh()
	s.each(VMOVAPD, c2, p)
	s.each(VFMADD213PD, c1, t, p)
	s.each(VFMADD213PD, c0, t, p)
	return p
}

// horner evaluates a polynomial whose coefficients run from the highest power down.
func (s span) horner(x bundle, coefficients []float64) bundle {
	p := s.fresh()
	s.each(VMOVAPD, s.constant(coefficients[0]), p)
	for _, c := range coefficients[1:] {
		s.each(VFMADD213PD, s.constant(c), x, p)
	}
	return p
}

// sweep runs body over the length of the named slice: by bundles, by single
// vectors, then once under a mask.
func (w width) sweep(slice string, body func(span)) {
	left, index := Load(Param(slice).Len(), GP64()), GP64()
	XORQ(index, index)
	for _, vectors := range []int{unroll, 1} {
		loop, next := fmt.Sprint("by", vectors), fmt.Sprint("after", vectors)
		step := Imm(uint64(vectors * w.lanes))
		Label(loop)
		CMPQ(left, step)
		JLT(LabelRef(next))
		body(span{w, index, vectors, nil})
		ADDQ(step, index)
		SUBQ(step, left)
		JMP(LabelRef(loop))
		Label(next)
	}
	TESTQ(left, left)
	JZ(LabelRef("done"))
	body(span{w, index, 1, w.mask(left)})
	Label("done")
}

// reduce is a sweep whose body adds to sums. Their total is the function's result.
func (w width) reduce(slice string, body func(s span, sums bundle)) {
	sums := make(bundle, unroll)
	for i := range sums {
		sums[i] = w.zero()
	}
	w.sweep(slice, func(s span) {
		if s.tail == nil {
			body(s, sums)
			return
		}
		// Lanes past the end load as zero, but the body may turn them into 0 * Inf.
		last := w.zero()
		body(s, bundle{last})
		if w == avx512 {
			VADDPD(last, sums[0], s.tail, sums[0])
		} else {
			VANDPD(s.tail, last, last)
			VADDPD(last, sums[0], sums[0])
		}
	})
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	total, half := sums[0], sums[2]
	VADDPD(half, total, total)
	if w == avx512 {
		VEXTRACTF64X4(Imm(1), total, half.AsY())
		VADDPD(half.AsY(), total.AsY(), total.AsY())
	}
	VEXTRACTF128(Imm(1), total.AsY(), half.AsX())
	VADDPD(half.AsX(), total.AsX(), total.AsX())
	VHADDPD(total.AsX(), total.AsX(), total.AsX())
	VZEROUPPER()
	Store(total.AsX(), ReturnIndex(0))
	RET()
}
