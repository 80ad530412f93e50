//go:build !purego

#include "textflag.h"

#define LANE(ADD, offset) \
	MOVOU offset(SI)(AX*1), X0; \
	MOVOU offset(DX)(AX*1), X1; \
	ADD   X1, X0;               \
	MOVOU X0, offset(DI)(AX*1)

#define SUM(ADD) \
	MOVQ result+0(FP), DI; \
	MOVQ left+8(FP), SI;   \
	MOVQ right+16(FP), DX; \
	MOVQ n+24(FP), CX;     \
	XORQ AX, AX;           \
	PCALIGN $32;           \
loop:                      \
	LANE(ADD, 0);          \
	LANE(ADD, 16);         \
	LANE(ADD, 32);         \
	LANE(ADD, 48);         \
	ADDQ $64, AX;          \
	CMPQ AX, CX;           \
	JB   loop;             \
	RET

TEXT ·addFloat64(SB), NOSPLIT, $0-32
	SUM(ADDPD)

TEXT ·addFloat32(SB), NOSPLIT, $0-32
	SUM(ADDPS)

TEXT ·addInt64(SB), NOSPLIT, $0-32
	SUM(PADDQ)

TEXT ·addInt32(SB), NOSPLIT, $0-32
	SUM(PADDL)
