//go:build !purego

#include "textflag.h"

// func decodeCommon(out, in *byte, written, read, writeLimit, readLimit int, table *[256]element) (nowWritten, nowRead int)
//
// R8 is the start of the output, DI and SI are the positions, R9 and R10 their limits, and AX is the tag at SI.
TEXT ·decodeCommon(SB), NOSPLIT, $0-72
	MOVQ    out+0(FP), R8
	MOVQ    in+8(FP), SI
	MOVQ    written+16(FP), DI
	MOVQ    writeLimit+32(FP), R9
	MOVQ    readLimit+40(FP), R10
	MOVQ    table+48(FP), R11
	ADDQ    R8, DI
	ADDQ    R8, R9
	ADDQ    SI, R10
	ADDQ    read+24(FP), SI
	MOVBLZX (SI), AX
	PCALIGN $64

loop:
	// BX is the length, CX the offset (0 in a literal), and DX what it points at.
	LEAQ    (AX)(AX*1), R12
	MOVWLZX 1(SI), CX
	MOVL    (R11)(R12*8), BX
	ANDL    4(R11)(R12*8), CX
	ORL     8(R11)(R12*8), CX
	MOVQ    DI, DX
	SUBQ    CX, DX
	CMPQ    DX, R8
	JLT     done
	CMPL    CX, 12(R11)(R12*8)
	JCS     overlapping

	// The next tag is loaded from where it is after a literal and after a copy, before the kind is known.
	MOVL    AX, R12
	SHRL    $2, R12
	INCQ    SI
	ANDL    $3, AX
	MOVBLZX 1(SI)(R12*1), R13
	LEAQ    1(SI)(R12*1), R12
	CMOVQEQ SI, DX
	LEAQ    (SI)(AX*1), CX
	MOVBLZX (SI)(AX*1), AX
	CMOVLEQ R13, AX
	CMOVQEQ R12, CX
	MOVQ    CX, SI

	MOVOU (DX), X0
	MOVOU 16(DX), X1
	MOVOU X0, (DI)
	MOVOU X1, 16(DI)
	CMPL  BX, $32
	JHI   long

advance:
	ADDQ BX, DI
	CMPQ SI, R10
	JCC  done
	CMPQ DI, R9
	JCS  loop

done:
	SUBQ R8, DI
	SUBQ in+8(FP), SI
	MOVQ DI, nowWritten+56(FP)
	MOVQ SI, nowRead+64(FP)
	RET

long:
	MOVOU 32(DX), X0
	MOVOU 48(DX), X1
	MOVOU X0, 32(DI)
	MOVOU X1, 48(DI)
	JMP   advance

overlapping:
	TESTL   CX, CX
	JEQ     done
	ANDL    $3, AX
	LEAQ    1(SI)(AX*1), SI
	MOVBLZX (SI), AX
	MOVQ    DI, R12
	LEAQ    (DI)(BX*1), R13

repeat:
	// Each pass doubles the pattern, until it is as long as a move.
	MOVQ (DX), R14
	MOVQ R14, (R12)
	CMPQ CX, $8
	JCC  whole
	ADDQ CX, R12
	ADDQ CX, CX
	CMPQ R12, R13
	JCS  repeat
	JMP  advance

whole:
	ADDQ $8, DX
	ADDQ $8, R12
	CMPQ R12, R13
	JCS  repeat
	JMP  advance
