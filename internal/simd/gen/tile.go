package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A tile has w.lanes rows of tileVectors vectors: 4 x 12 for AVX2, 8 x 24 for AVX-512.
const tileVectors = 3

// strided addresses up to eight rows from one register for each four.
type strided struct {
	starts       []Register
	step, triple Register
}

func newStrided(step Register) strided {
	triple := GP64()
	LEAQ(Mem{Base: step, Index: step, Scale: 2}, triple)
	return strided{step: step, triple: triple}
}

func (s strided) from(start Register, rows int) strided {
	s.starts = []Register{start}
	if rows > 4 {
		second := GP64()
		LEAQ(Mem{Base: start, Index: s.step, Scale: 4}, second)
		s.starts = append(s.starts, second)
	}
	return s
}

func (s strided) row(i int) Mem {
	m := Mem{Base: s.starts[i/4]}
	switch i % 4 {
	case 1, 2:
		m.Index, m.Scale = s.step, uint8(i%4)
	case 3:
		m.Index, m.Scale = s.triple, 1
	}
	return m
}

func (s strided) advance(by Op) {
	for _, start := range s.starts {
		ADDQ(by, start)
	}
}

// flushDenormals treats numbers below 2e-308 as zero until the returned function
// is called. Factors of a short-range kernel are full of them, and each would
// cost some CPUs a hundred cycles.
func flushDenormals() (restore func()) {
	saved, mode := AllocLocal(8), GP32()
	VSTMXCSR(saved)
	MOVL(saved, mode)
	ORL(U32(0x8040), mode)
	MOVL(mode, saved.Offset(4))
	VLDMXCSR(saved.Offset(4))
	return func() { VLDMXCSR(saved) }
}

func (w width) tiles() {
	w.function("tiles", "(count, depth int, alpha float64, keep bool, a []float64, aRow, aColumn int, "+
		"b []float64, bRow, bNext int, c []float64, cRow, cNext, later int)")
	restore := flushDenormals()
	count, bStart, cStart := AllocLocal(8), AllocLocal(8), AllocLocal(8)
	MOVQ(Load(Param("count"), GP64()), count)
	MOVQ(base("b"), bStart)
	MOVQ(base("c"), cStart)
	aRows, aColumn, bRow := newStrided(stride("aRow")), stride("aColumn"), stride("bRow")
	// Each tile prefetches a share of what later calls will read of A: one of the
	// next rows or, if A is transposed, every fourth column two cache lines on.
	ahead, across, aheadStep := base("a"), base("a"), AllocLocal(8)
	LEAQ(Mem{Base: ahead, Index: aRows.step, Scale: uint8(w.lanes)}, ahead)
	ADDQ(U32(128), across)
	longer := clone(aRows.step)
	CMPQ(aColumn, longer)
	CMOVQGT(aColumn, longer)
	CMOVQGT(across, ahead)
	MOVQ(longer, aheadStep)

	Label("tile")
	sums := make([]bundle, w.lanes)
	eachC := func(visit func(i, j int, at Mem)) {
		c, cRow := GP64(), stride("cRow")
		MOVQ(cStart, c)
		for i := range sums {
			for j := range tileVectors {
				visit(i, j, Mem{Base: c, Disp: j * w.bytes()})
			}
			ADDQ(cRow, c)
		}
	}
	eachC(func(i, _ int, at Mem) {
		sums[i] = append(sums[i], w.zero())
		PREFETCHT0(at)
	})
	a, b, left, next := aRows.from(base("a"), w.lanes), GP64(), Load(Param("depth"), GP64()), clone(ahead)
	MOVQ(bStart, b)
	soon := stride("later")
	ADDQ(b, soon)
	step := func() {
		row := make(bundle, tileVectors)
		for j := range row {
			row[j] = w.vector()
			VMOVUPD(Mem{Base: b, Disp: j * w.bytes()}, row[j])
		}
		for i := range sums {
			factor := w.broadcast(a.row(i))
			for j := range row {
				VFMADD231PD(row[j], factor, sums[i][j])
			}
		}
		a.advance(aColumn)
		ADDQ(bRow, b)
	}
	SUBQ(Imm(unroll), left)
	JLT(LabelRef("rest"))
	Label("unrolled")
	PREFETCHT1(Mem{Base: next})
	PREFETCHT1(Mem{Base: soon})
	ADDQ(Imm(uint64(w.lanes*w.lanes)), soon)
	LEAQ(Mem{Base: next, Index: aColumn, Scale: unroll}, next)
	for range unroll {
		step()
	}
	SUBQ(Imm(unroll), left)
	JGE(LabelRef("unrolled"))
	Label("rest")
	ADDQ(Imm(unroll), left)
	JZ(LabelRef("write"))
	Label("single")
	step()
	DECQ(left)
	JNZ(LabelRef("single"))

	Label("write")
	alpha := w.scalar("alpha")
	keep := Load(Param("keep"), GP8())
	TESTB(keep, keep)
	JZ(LabelRef("overwrite"))
	eachC(func(i, j int, at Mem) {
		VFMADD213PD(at, alpha, sums[i][j])
		VMOVUPD(sums[i][j], at)
	})
	JMP(LabelRef("next"))
	Label("overwrite")
	eachC(func(i, j int, at Mem) {
		VMULPD(alpha, sums[i][j], sums[i][j])
		VMOVUPD(sums[i][j], at)
	})
	Label("next")
	ADDQ(aheadStep, ahead)
	ADDQ(stride("bNext"), bStart)
	ADDQ(stride("cNext"), cStart)
	DECQ(count)
	JNZ(LabelRef("tile"))
	restore()
	finish()
}

func (w width) substitute() {
	w.function("substitute", "(count int, l []float64, lRow int, x []float64, xNext int)")
	l, x, xNext := newStrided(stride("lRow")).from(base("l"), w.lanes), base("x"), stride("xNext")
	count, inverses := Load(Param("count"), GP64()), AllocLocal(8*w.lanes)
	one := w.constant(1)
	for i := range w.lanes {
		inverse := YMM()
		VDIVSD(l.row(i).Offset(8*i), one.AsX(), inverse.AsX())
		VMOVSD(inverse.AsX(), inverses.Offset(8*i))
	}
	Label("tile")
	each := span{width: w, vectors: tileVectors}
	solved := make([]bundle, w.lanes)
	for i := range solved {
		solved[i] = each.fresh()
		at := func(j int) Mem { return Mem{Base: x, Disp: (i*tileVectors + j) * w.bytes()} }
		for j, v := range solved[i] {
			VMOVUPD(at(j), v)
		}
		for k := range i {
			each.each(VFNMADD231PD, w.broadcast(l.row(i).Offset(8*k)), solved[k], solved[i])
		}
		each.each(VMULPD, w.broadcast(inverses.Offset(8*i)), solved[i], solved[i])
		for j, v := range solved[i] {
			VMOVUPD(v, at(j))
		}
	}
	ADDQ(xNext, x)
	DECQ(count)
	JNZ(LabelRef("tile"))
	finish()
}

// transpose moves 4 x 4 blocks, and is bound by memory at either width.
func transpose() {
	avx2.function("transpose", "(count int, dst []float64, dstRow int, src []float64, srcRow int)")
	dst := newStrided(stride("dstRow")).from(base("dst"), 4)
	src := newStrided(stride("srcRow")).from(base("src"), 4)
	count := Load(Param("count"), GP64())
	Label("block")
	for half := range 2 {
		even, odd, low := YMM(), YMM(), YMM()
		for i, v := range []VecVirtual{even, odd} {
			VMOVUPD(src.row(i).Offset(16*half), v.AsX())
			VINSERTF128(Imm(1), src.row(i+2).Offset(16*half), v, v)
		}
		VUNPCKLPD(odd, even, low)
		VUNPCKHPD(odd, even, even)
		VMOVUPD(low, dst.row(2*half))
		VMOVUPD(even, dst.row(2*half+1))
	}
	src.advance(Imm(32))
	LEAQ(Mem{Base: dst.starts[0], Index: dst.step, Scale: 4}, dst.starts[0])
	DECQ(count)
	JNZ(LabelRef("block"))
	finish()
}
