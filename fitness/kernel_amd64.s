//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The running minimum of the vertex being entered stays in registers. An arc
// that opens a vertex has a mask of ones, which resets the minimum and moves the
// output row on without a branch.
#define VECTOR(offset, least) \
	VMOVDQU  offset(AX), Y9;         \
	VPADDUSW offset(BX), Y9, Y9;     \
	VPOR     Y8, least, least;       \
	VPMINUW  Y9, least, least;       \
	VMOVDQU  least, offset(DI)

#define VECTORS1 VECTOR(0, Y0)
#define VECTORS2 VECTORS1; VECTOR(32, Y1)
#define VECTORS3 VECTORS2; VECTOR(64, Y2)
#define VECTORS4 VECTORS3; VECTOR(96, Y3)
#define VECTORS5 VECTORS4; VECTOR(128, Y4)
#define VECTORS6 VECTORS5; VECTOR(160, Y5)
#define VECTORS7 VECTORS6; VECTOR(192, Y6)
#define VECTORS8 VECTORS7; VECTOR(224, Y7)

// ARC points AX at the lanes of the arc's tail, BX at its costs and DI at its head.
#define ARC \
	MOVL         Arc_from(SI), AX;     \
	IMULQ        R9, AX;               \
	ADDQ         R8, AX;               \
	MOVL         Arc_resource(SI), BX; \
	MOVL         (R11)(BX*4), BX;      \
	IMULQ        R12, BX;              \
	MOVWQZX      Arc_shift(SI), DX;    \
	ADDQ         DX, BX;               \
	LEAQ         (R10)(BX*2), BX;      \
	MOVWQSX      Arc_opens(SI), DX;    \
	ANDQ         R9, DX;               \
	ADDQ         DX, DI;               \
	VPBROADCASTW Arc_opens(SI), Y8

#define NEXT(loop) \
	ADDQ $Arc__size, SI; \
	DECQ CX;             \
	JNZ  loop;           \
	VZEROUPPER;          \
	RET

#define SELECT(lanes, loop) \
	CMPQ DX, $lanes; \
	JEQ  loop

// func relaxAVX2(p *pass)
TEXT ·relaxAVX2(SB), NOSPLIT, $0-8
	MOVQ  p+0(FP), DX
	MOVQ  pass_arcs(DX), SI
	MOVQ  pass_arcs+8(DX), CX
	MOVQ  pass_rows(DX), R8
	MOVQ  pass_width(DX), R9
	ADDQ  R9, R9
	MOVQ  pass_to(DX), DI
	DECQ  DI
	IMULQ R9, DI
	ADDQ  R8, DI
	MOVQ  pass_costs(DX), R10
	MOVQ  pass_rowOf(DX), R11
	MOVQ  pass_stride(DX), R12
	MOVQ  pass_lanes(DX), DX
	SELECT(16, loop1)
	SELECT(32, loop2)
	SELECT(48, loop3)
	SELECT(64, loop4)
	SELECT(80, loop5)
	SELECT(96, loop6)
	SELECT(112, loop7)

loop8:
	ARC; VECTORS8; NEXT(loop8)

loop7:
	ARC; VECTORS7; NEXT(loop7)

loop6:
	ARC; VECTORS6; NEXT(loop6)

loop5:
	ARC; VECTORS5; NEXT(loop5)

loop4:
	ARC; VECTORS4; NEXT(loop4)

loop3:
	ARC; VECTORS3; NEXT(loop3)

loop2:
	ARC; VECTORS2; NEXT(loop2)

loop1:
	ARC; VECTORS1; NEXT(loop1)

// func cheapestAVX2(lanes []uint16, start int) (cost uint16, lane int)
TEXT ·cheapestAVX2(SB), NOSPLIT, $0-48
	MOVQ lanes_base+0(FP), SI
	MOVQ lanes_len+8(FP), R8
	MOVQ start+24(FP), DI
	SUBQ $16, R8              // the last vector starts here, and may overlap the one before

	VMOVDQU (SI)(R8*2), Y0
	XORQ    AX, AX

least:
	VPMINUW (SI)(AX*2), Y0, Y0
	ADDQ    $16, AX
	CMPQ    AX, R8
	JLT     least

	VEXTRACTI128 $1, Y0, X1
	VPMINUW      X1, X0, X0
	VPHMINPOSUW  X0, X0
	VMOVD        X0, AX
	MOVW         AX, cost+32(FP)
	VPBROADCASTW X0, Y0

find:
	MOVQ      DI, AX
	CMPQ      AX, R8
	CMOVQGT   R8, AX
	VPCMPEQW  (SI)(AX*2), Y0, Y1
	VPMOVMSKB Y1, BX
	MOVQ      DI, CX
	SUBQ      AX, CX
	ADDQ      CX, CX
	SHRQ      CX, BX             // leave out the lanes before DI
	TESTQ     BX, BX
	JNZ       found
	LEAQ      16(AX), DI
	CMPQ      AX, R8
	JLT       find
	XORQ      DI, DI
	JMP       find

found:
	BSFQ BX, BX
	SHRQ $1, BX
	ADDQ DI, BX
	MOVQ BX, lane+40(FP)
	VZEROUPPER
	RET
