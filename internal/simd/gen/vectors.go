package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func (w width) affine() {
	w.function("affine", "(dst, x []float64, shift, scale float64)")
	dst, src, shift, scale := base("dst"), base("x"), w.scalar("shift"), w.scalar("scale")
	w.sweep("dst", func(s span) {
		x := s.load(src)
		s.each(VADDPD, shift, x, x)
		s.each(VMULPD, scale, x, x)
		s.store(x, dst)
	})
	finish()
}

func (w width) mulQuadratic() {
	w.function("mulQuadratic", "(dst, x, t []float64, c0, c1, c2 float64)")
	dst, xs, ts := base("dst"), base("x"), base("t")
	c0, c1, c2 := w.scalar("c0"), w.scalar("c1"), w.scalar("c2")
	w.sweep("dst", func(s span) {
		p := s.quadratic(s.load(ts), c0, c1, c2)
		s.each(VMULPD, s.load(xs), p, p)
		s.store(p, dst)
	})
	finish()
}

// ramps reads each as five words: its start, the inverse of its width, and three coefficients.
func (w width) ramps() {
	w.function("ramps", "(dst, x []float64, first float64, pieces [][5]float64)")
	dst, xs := base("dst"), base("x")
	turn := 0
	w.sweep("dst", func(s span) {
		turn++
		loop, sums := fmt.Sprint("piece", turn), s.fresh()
		s.each(VMOVAPD, w.scalar("first"), sums)
		piece, left := base("pieces"), Load(Param("pieces").Len(), GP64())
		word := func(k int) Op { return w.broadcast(Mem{Base: piece, Disp: 8 * k}) }
		Label(loop)
		t := s.load(xs)
		s.each(VSUBPD, word(0), t, t)
		s.each(VMULPD, word(1), t, t)
		s.each(VMAXPD, t, w.zero(), t)
		s.each(VMINPD, t, w.constant(1), t)
		s.each(VFMADD231PD, t, s.quadratic(t, word(2), word(3), word(4)), sums)
		ADDQ(Imm(40), piece)
		DECQ(left)
		JNZ(LabelRef(loop))
		s.store(sums, dst)
	})
	finish()
}

// mulChebyshev takes two steps of Clenshaw's recurrence a turn, so that b0 and
// b1 trade places without a move.
func (w width) mulChebyshev() {
	w.function("mulChebyshev", "(dst, x, t []float64, scale float64, c []float64, odd bool)")
	dst, xs, ts, cs := base("dst"), base("x"), base("t"), base("c")
	odd := Load(Param("odd"), GP8())
	turn := 0
	w.sweep("dst", func(s span) {
		turn++
		label := func(name string) string { return fmt.Sprint(name, turn) }
		argument := func() bundle {
			y := s.load(ts)
			s.each(VMULPD, w.scalar("scale"), y, y)
			return y
		}
		step, b0, b1 := argument(), s.fresh(), s.fresh()
		s.each(VADDPD, step, step, step)
		two := w.constant(2)
		s.each(VFMSUB213PD, two, step, step)
		s.each(VMINPD, two, step, step)
		left := Load(Param("c").Len(), GP64())
		coefficient := func(back int) Op { return w.broadcast(Mem{Base: cs, Index: left, Scale: 8, Disp: -8 * back}) }
		advance := func(back int, newer, older bundle) {
			s.each(VSUBPD, older, coefficient(back), older)
			s.each(VFMADD231PD, step, newer, older)
		}
		s.each(VMOVAPD, coefficient(1), b0)
		s.each(VMOVAPD, w.zero(), b1)
		DECQ(left)
		TESTQ(U32(1), left)
		JZ(LabelRef(label("paired")))
		s.each(VMOVAPD, b0, b1)
		s.each(VFMADD213PD, coefficient(1), step, b0)
		DECQ(left)
		Label(label("paired"))
		TESTQ(left, left)
		JZ(LabelRef(label("summed")))
		Label(label("pair"))
		advance(1, b0, b1)
		advance(2, b1, b0)
		SUBQ(Imm(2), left)
		JNZ(LabelRef(label("pair")))
		Label(label("summed"))

		TESTB(odd, odd)
		JNZ(LabelRef(label("odd")))
		s.each(VMULPD, w.constant(0.5), step, step)
		s.each(VFNMADD231PD, step, b1, b0)
		JMP(LabelRef(label("multiply")))
		Label(label("odd"))
		s.each(VSUBPD, b1, b0, b0)
		y := argument()
		s.each(VMINPD, w.constant(1), y, y)
		s.each(VMAXPD, w.constant(-1), y, y)
		s.each(VMULPD, y, b0, b0)
		Label(label("multiply"))
		s.each(VMULPD, s.load(xs), b0, b0)
		s.store(b0, dst)
	})
	finish()
}

func (w width) axpy() {
	w.function("axpy", "(y []float64, a float64, x []float64)")
	ys, a, xs := base("y"), w.scalar("a"), base("x")
	w.sweep("y", func(s span) {
		y := s.load(ys)
		s.each(VFMADD231PD, s.load(xs), a, y)
		s.store(y, ys)
	})
	finish()
}

func (w width) dot() {
	w.function("dot", "(x, y []float64) float64")
	xs, ys := base("x"), base("y")
	w.reduce("x", func(s span, sums bundle) {
		s.each(VFMADD231PD, s.load(xs), s.load(ys), sums)
	})
}

// dotAxpy is emitted for rows of either precision.
func (w width) dotAxpy(name, element string, load func(span, Register) bundle) {
	w.function(name, "(row []"+element+", x, y []float64, a float64) float64")
	rows, xs, ys, a := base("row"), base("x"), base("y"), w.scalar("a")
	w.reduce("row", func(s span, sums bundle) {
		row := load(s, rows)
		s.each(VFMADD231PD, s.load(xs), row, sums)
		s.each(VFMADD213PD, s.load(ys), a, row)
		s.store(row, ys)
	})
}

// narrow takes whole vectors only.
func (w width) narrow() {
	w.function("narrow", "(dst []float32, x []float64)")
	dst, src := base("dst"), base("x")
	w.sweep("dst", func(s span) {
		if s.tail != nil {
			return
		}
		for i, v := range s.load(src) {
			half, convert := v.AsX(), VCVTPD2PSY
			if w == avx512 {
				half, convert = v.AsY(), VCVTPD2PS
			}
			convert(v, half)
			VMOVUPS(half, s.singles(dst, i))
		}
	})
	finish()
}

// distances reads each axis as three words: column, weight and cap.
func (w width) distances() {
	w.function("distances", "(dst []float64, axes []struct{Column int; Weight, Cap float64}, "+
		"a []float64, aStride int, b []float64, bStride int)")
	dst, a, aStride, b, bStride := base("dst"), base("a"), stride("aStride"), base("b"), stride("bStride")
	turn := 0
	w.sweep("dst", func(s span) {
		turn++
		loop := "axis" + string(rune('0'+turn))
		sums := s.fresh()
		s.each(func(v ...Op) { VXORPD(v[0], v[0], v[0]) }, sums)
		axis, left := base("axes"), Load(Param("axes").Len(), GP64())
		Label(loop)
		at, column := GP64(), GP64()
		MOVQ(Mem{Base: axis}, at)
		MOVQ(at, column)
		IMULQ(aStride, at)
		IMULQ(bStride, column)
		ADDQ(b, column)
		d := s.load(column)
		s.each(VSUBPD, w.broadcast(Mem{Base: a, Index: at, Scale: 1}), d, d)
		s.each(VMULPD, d, d, d)
		s.each(VMINPD, w.broadcast(Mem{Base: axis, Disp: 16}), d, d)
		s.each(VFMADD231PD, w.broadcast(Mem{Base: axis, Disp: 8}), d, sums)
		ADDQ(Imm(24), axis)
		DECQ(left)
		JNZ(LabelRef(loop))
		s.store(sums, dst)
	})
	finish()
}

func (w width) weightedSquares() {
	w.function("weightedSquares", "(weights, b []float64, a, limit float64) float64")
	weights, b, a, limit := base("weights"), base("b"), w.scalar("a"), w.scalar("limit")
	w.reduce("weights", func(s span, sums bundle) {
		d := s.load(b)
		s.each(VSUBPD, a, d, d)
		s.each(VMULPD, d, d, d)
		s.each(VMINPD, limit, d, d)
		s.each(VFMADD231PD, s.load(weights), d, sums)
	})
}
