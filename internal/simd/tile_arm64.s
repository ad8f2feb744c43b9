//go:build !purego

#include "textflag.h"

// The 4 x 12 tile takes all 32 vectors: V0-V5 hold a row of B or of C, V6 and V7
// take turns to hold an element of A, and V8-V31 hold the sums, six to a row.
#define EACH_ROW(DO) \
	DO(V6, V8, V9, V10, V11, V12, V13);   \
	DO(V7, V14, V15, V16, V17, V18, V19); \
	DO(V6, V20, V21, V22, V23, V24, V25); \
	DO(V7, V26, V27, V28, V29, V30, V31)

#define COUNT    R0
#define DEPTH    R1
#define ALPHA    R2
#define KEEP     R3
#define A_START  R4
#define A_ROW    R5
#define A_COLUMN R6
#define B_TILE   R7
#define B_ROW    R8
#define B_NEXT   R9
#define C_TILE   R10
#define C_ROW    R11
#define C_NEXT   R12
#define LEFT     R13 // steps of depth still to take
#define COLUMN   R14 // the top of a column of A
#define ELEMENT  R15 // walks down that column
#define ROW      R16 // a row of B or of C
#define REST     R17 // its last four elements

#define ZERO(unused, s0, s1, s2, s3, s4, s5) \
	VMOVI $0, s0.B16; \
	VMOVI $0, s1.B16; \
	VMOVI $0, s2.B16; \
	VMOVI $0, s3.B16; \
	VMOVI $0, s4.B16; \
	VMOVI $0, s5.B16

#define LOAD_ROW \
	ADD  $64, ROW, REST;                      \
	VLD1 (ROW), [V0.D2, V1.D2, V2.D2, V3.D2]; \
	VLD1 (REST), [V4.D2, V5.D2]

// s += (the next element of A) (the row of B)
#define ACCUMULATE(factor, s0, s1, s2, s3, s4, s5) \
	VLD1R (ELEMENT), [factor.D2];  \
	ADD   A_ROW, ELEMENT;          \
	VFMLA factor.D2, V0.D2, s0.D2; \
	VFMLA factor.D2, V1.D2, s1.D2; \
	VFMLA factor.D2, V2.D2, s2.D2; \
	VFMLA factor.D2, V3.D2, s3.D2; \
	VFMLA factor.D2, V4.D2, s4.D2; \
	VFMLA factor.D2, V5.D2, s5.D2

// The next row of C = V0-V5 + alpha s. Go's assembler has no plain vector
// product, so overwriting adds to zeros.
#define STORE_ROW(factor, s0, s1, s2, s3, s4, s5) \
	VDUP  ALPHA, factor.D2;                    \
	VFMLA factor.D2, s0.D2, V0.D2;             \
	VFMLA factor.D2, s1.D2, V1.D2;             \
	VFMLA factor.D2, s2.D2, V2.D2;             \
	VFMLA factor.D2, s3.D2, V3.D2;             \
	VFMLA factor.D2, s4.D2, V4.D2;             \
	VFMLA factor.D2, s5.D2, V5.D2;             \
	ADD   $64, ROW, REST;                      \
	VST1  [V0.D2, V1.D2, V2.D2, V3.D2], (ROW); \
	VST1  [V4.D2, V5.D2], (REST);              \
	ADD   C_ROW, ROW

#define ADD_TO_ROW(factor, s0, s1, s2, s3, s4, s5) \
	LOAD_ROW; \
	STORE_ROW(factor, s0, s1, s2, s3, s4, s5)

#define OVERWRITE_ROW(factor, s0, s1, s2, s3, s4, s5) \
	ZERO(factor, V0, V1, V2, V3, V4, V5); \
	STORE_ROW(factor, s0, s1, s2, s3, s4, s5)

TEXT ·tilesNEON(SB), NOSPLIT, $0-160
	MOVD  count+0(FP), COUNT
	MOVD  depth+8(FP), DEPTH
	MOVD  alpha+16(FP), ALPHA
	MOVBU keep+24(FP), KEEP
	MOVD  a_base+32(FP), A_START
	MOVD  aRow+56(FP), A_ROW
	MOVD  aColumn+64(FP), A_COLUMN
	MOVD  b_base+72(FP), B_TILE
	MOVD  bRow+96(FP), B_ROW
	MOVD  bNext+104(FP), B_NEXT
	MOVD  c_base+112(FP), C_TILE
	MOVD  cRow+136(FP), C_ROW
	MOVD  cNext+144(FP), C_NEXT
	LSL   $3, A_ROW
	LSL   $3, C_ROW

tile:
	EACH_ROW(ZERO)
	MOVD A_START, COLUMN
	MOVD B_TILE, ROW
	MOVD DEPTH, LEFT
	CBZ  LEFT, write

step:
	LOAD_ROW
	MOVD COLUMN, ELEMENT
	EACH_ROW(ACCUMULATE)
	ADD  A_COLUMN<<3, COLUMN
	ADD  B_ROW<<3, ROW
	SUB  $1, LEFT
	CBNZ LEFT, step

write:
	MOVD C_TILE, ROW
	CBZ  KEEP, overwrite
	EACH_ROW(ADD_TO_ROW)
	B    next

overwrite:
	EACH_ROW(OVERWRITE_ROW)

next:
	ADD  B_NEXT<<3, B_TILE
	ADD  C_NEXT<<3, C_TILE
	SUB  $1, COUNT
	CBNZ COUNT, tile
	RET
