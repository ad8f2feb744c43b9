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

// exp(x) = 2^n exp(r), with n = round(x/ln 2) and r = x - n ln 2.
func (w width) exp() {
	w.function("exp", "(dst, x []float64, scale float64)")
	dst, src, scale := base("dst"), base("x"), w.scalar("scale")
	w.sweep("dst", func(s span) {
		// Adding this rounds to an integer, and leaves n + 1023 in the low bits.
		const rounder = 0x1.8p52 + 1023
		r, power, n := s.load(src), s.fresh(), s.fresh()
		s.each(VMULPD, scale, r, r)
		s.each(VMAXPD, r, w.constant(-709), r) // n = -1023 builds the number 0
		s.each(VMINPD, r, w.constant(710), r)  // n = 1024 builds infinity
		shift := w.constant(rounder)
		s.each(VMOVAPD, shift, power)
		s.each(VFMADD231PD, w.constant(math.Log2E), r, power)
		s.each(VSUBPD, shift, power, n)
		s.each(VFNMADD231PD, w.constant(ln2High), n, r)
		s.each(VFNMADD231PD, w.constant(ln2Low), n, r)
		s.each(VPSLLQ, Imm(52), power, power)
		p := s.horner(r, expSeries)
		s.each(VMULPD, power, p, p)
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
