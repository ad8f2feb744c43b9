package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// ln 2 in two parts. The first has few enough bits that n*ln2High is exact.
const (
	ln2High = 0x1.62e42fep-1
	ln2Low  = math.Ln2 - ln2High
)

// expSeries is 1 + r + r^2 q(r), where q is the degree-9 Chebyshev fit of
// (exp(r) - 1 - r)/r^2 on |r| <= ln(2)/2.
var expSeries = []float64{
	2.510038549551032e-08, 2.7620088445409746e-07, 2.7557268459997064e-06, 2.4801521295954376e-05,
	0.00019841269863053618, 0.0013888888917213717, 0.008333333333330062, 0.04166666666662413,
	0.16666666666666669, 0.5000000000000001,
	1, 1,
}

// exponential returns exp(x) = 2^n exp(r), with n = round(x/ln 2) and r = x - n ln 2. It overwrites x with r.
func (s span) exponential(x bundle) bundle {
	// Adding this rounds to an integer, and leaves n + 1023 in the low bits.
	const rounder = 0x1.8p52 + 1023
	power, n := s.fresh(), s.fresh()
	s.each(VMAXPD, x, s.constant(-709), x) // n = -1023 builds the number 0
	s.each(VMINPD, x, s.constant(710), x)  // n = 1024 builds infinity
	shift := s.constant(rounder)
	s.each(VMOVAPD, shift, power)
	s.each(VFMADD231PD, s.constant(math.Log2E), x, power)
	s.each(VSUBPD, shift, power, n)
	s.each(VFNMADD231PD, s.constant(ln2High), n, x)
	s.each(VFNMADD231PD, s.constant(ln2Low), n, x)
	s.each(VPSLLQ, Imm(52), power, power)
	p := s.horner(x, expSeries)
	s.each(VMULPD, power, p, p)
	return p
}

func (w width) exp() {
	w.function("exp", "(dst, x []float64, scale float64)")
	dst, src, scale := base("dst"), base("x"), w.scalar("scale")
	w.sweep("dst", func(s span) {
		x := s.load(src)
		s.each(VMULPD, scale, x, x)
		s.store(s.exponential(x), dst)
	})
	finish()
}

// decay parks the polynomial in dst, since AVX2 has no registers for it beside the exponential.
func (w width) decay() {
	w.function("decay", "(dst, x []float64, shift, scale, c0, c1, c2 float64)")
	dst, src := base("dst"), base("x")
	w.sweep("dst", func(s span) {
		t, zero := s.load(src), w.zero()
		s.each(VADDPD, w.scalar("shift"), t, t)
		s.each(VMULPD, w.scalar("scale"), t, t)
		s.each(VMAXPD, t, zero, t)
		s.each(VSQRTPD, t, t)
		s.store(s.quadratic(t, w.scalar("c0"), w.scalar("c1"), w.scalar("c2")), dst)
		s.each(VSUBPD, t, zero, t)
		p := s.exponential(t)
		s.each(VMULPD, s.load(dst), p, p)
		s.store(p, dst)
	})
	finish()
}

// With x = 2^n (1 + f) and t = f/(2 + f), log x = n ln 2 + 2 atanh t, and
// 2 atanh t = f - t (f - 2t^2/3 - 2t^4/5 - ...).
func (w width) log() {
	var series []float64
	for k := 10; k > 0; k-- {
		series = append(series, 2/float64(2*k+1))
	}
	one, lowest := math.Float64bits(1), math.Float64bits(math.Sqrt2/2)
	w.function("log", "(dst, x []float64)")
	dst, src := base("dst"), base("x")
	w.sweep("dst", func(s span) {
		for i, x := range s.load(src) {
			single := span{w, s.index, 1, s.tail}
			f, n, t, square := x, w.vector(), w.vector(), w.vector()
			VPADDQ(w.bits(one-lowest), f, f)
			VPSRLQ(Imm(52), f, n)
			VORPD(w.constant(0x1p52), n, n)
			VSUBPD(w.constant(0x1p52+1023), n, n)
			VANDPD(w.bits(1<<52-1), f, f)
			VPADDQ(w.bits(lowest), f, f)
			VSUBPD(w.constant(1), f, f)
			VADDPD(w.constant(2), f, t)
			VDIVPD(t, f, t)
			VMULPD(t, t, square)
			p := single.horner(bundle{square}, series)[0]
			VFNMADD213PD(f, square, p)
			VMULPD(t, p, p)
			VFNMADD231PD(w.constant(ln2Low), n, p)
			VSUBPD(p, f, f)
			VFMADD231PD(w.constant(ln2High), n, f)
			s.storeOne(f, dst, i)
		}
	})
	finish()
}

func (w width) sqrt() {
	w.function("sqrt", "(dst, x []float64, scale float64)")
	dst, src, scale, zero := base("dst"), base("x"), w.scalar("scale"), w.zero()
	w.sweep("dst", func(s span) {
		x := s.load(src)
		s.each(VMULPD, scale, x, x)
		s.each(VMAXPD, x, zero, x)
		s.each(VSQRTPD, x, x)
		s.store(x, dst)
	})
	finish()
}

func (w width) reciprocal() {
	w.function("reciprocal", "(dst, x []float64)")
	dst, src := base("dst"), base("x")
	w.sweep("dst", func(s span) {
		x := s.load(src)
		s.each(VDIVPD, x, w.constant(1), x)
		s.store(x, dst)
	})
	finish()
}
