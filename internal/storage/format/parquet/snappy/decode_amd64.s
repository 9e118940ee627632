//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define BROADCAST(value, x, y) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTB x, y

// func measure(s *steps, in *byte, count int, t *tags)
TEXT ·measure(SB), NOSPLIT, $0-32
	MOVQ           s+0(FP), DI
	MOVQ           in+8(FP), SI
	MOVQ           count+16(FP), CX
	MOVQ           t+24(FP), DX
	VBROADCASTI128 tags_positions(DX), Y8
	BROADCAST(1, X9, Y9)
	BROADCAST(3, X10, Y10)
	BROADCAST(0xC3, X11, Y11)
	BROADCAST(15, X12, Y12)
	VPXOR          Y13, Y13, Y13
	XORL           AX, AX

loop:
	// Y1 becomes the length of a literal of under 16 bytes, or 0, and Y2 its size with its tag.
	VMOVDQU  (SI)(AX*1), Y0
	VPAND    Y11, Y0, Y2
	VPCMPEQB Y13, Y2, Y2
	VPSRLW   $2, Y0, Y1
	VPADDB   Y9, Y1, Y1
	VPAND    Y12, Y1, Y1
	VPAND    Y2, Y1, Y1
	VPMINUB  Y9, Y1, Y2
	VPADDB   Y1, Y2, Y2
	VMOVDQU  Y1, steps_literal(DI)(AX*1)
	VMOVDQU  Y2, steps_copyAt(DI)(AX*1)

	// The copy's tag is among these 16 bytes or the next, and the copy takes its kind plus 1 byte.
	VPADDB    Y8, Y2, Y3
	VMOVDQU   16(SI)(AX*1), Y4
	VPSHUFB   Y3, Y0, Y0
	VPSHUFB   Y3, Y4, Y4
	VPCMPGTB  Y12, Y3, Y3
	VPBLENDVB Y3, Y4, Y0, Y0
	VPAND     Y10, Y0, Y0
	VPADDB    Y9, Y2, Y2
	VPADDB    Y2, Y0, Y0
	VMOVDQU   Y0, steps_size(DI)(AX*1)
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

#define MOVE(at) \
	VMOVDQU at(DX), X0 \
	VMOVDQU X0, at(DI)

// func decodeCommon(out, in *byte, written, read, writeLimit, readLimit int, s *steps, t *tags) (nowWritten, nowRead int)
//
// R8 is the start of the output, DI and SI are the positions, and R9 and R10 their limits. SI+R12 is within the steps.
TEXT ·decodeCommon(SB), NOSPLIT, $0-80
	MOVQ    out+0(FP), R8
	MOVQ    in+8(FP), SI
	MOVQ    written+16(FP), DI
	MOVQ    writeLimit+32(FP), R9
	MOVQ    readLimit+40(FP), R10
	MOVQ    s+48(FP), R12
	MOVQ    t+56(FP), R11
	ADDQ    R8, DI
	ADDQ    R8, R9
	ADDQ    SI, R10
	SUBQ    SI, R12
	ADDQ    read+24(FP), SI
	PCALIGN $64

loop:
	MOVBLZX steps_size(SI)(R12*1), R14
	MOVBLZX steps_copyAt(SI)(R12*1), R13
	MOVBLZX steps_literal(SI)(R12*1), BX
	VMOVDQU 1(SI), X0
	VMOVDQU X0, (DI)
	ADDQ    BX, DI

	// AX is the copy's tag, BX its length, CX its offset, and DX what that points at.
	MOVBLZX (SI)(R13*1), AX
	MOVWLZX 1(SI)(R13*1), CX
	MOVL    tags_length(R11)(AX*4), BX
	ANDL    tags_offsetMask(R11)(AX*4), CX
	ORL     tags_offsetHigh(R11)(AX*4), CX
	MOVQ    DI, DX
	SUBQ    CX, DX
	CMPQ    DX, R8
	JLT     stop
	CMPL    CX, tags_leastOffset(R11)(AX*4)
	JCS     rare

move:
	MOVE(0)
	CMPL BX, $16
	JHI  long

advance:
	ADDQ R14, SI
	ADDQ BX, DI
	CMPQ SI, R10
	JCC  done
	CMPQ DI, R9
	JCS  loop
	JMP  done

stop:
	ADDQ R13, SI

done:
	VZEROUPPER
	SUBQ R8, DI
	SUBQ in+8(FP), SI
	MOVQ DI, nowWritten+64(FP)
	MOVQ SI, nowRead+72(FP)
	RET

long:
	MOVE(16)
	MOVE(32)
	MOVE(48)
	JMP advance

rare:
	TESTL          CX, CX
	JEQ            noOffset
	SHLL           $6, CX
	VBROADCASTI128 (DX), Y0
	VPSHUFB        tags_repeats(R11)(CX*1), Y0, Y1
	VPSHUFB        (tags_repeats+32)(R11)(CX*1), Y0, Y0
	VMOVDQU        Y1, (DI)
	VMOVDQU        Y0, 32(DI)
	JMP            advance

noOffset:
	// A literal whose tag has its length may stand in the copy's place.
	TESTL $3, AX
	JNE   stop
	TESTL BX, BX
	JEQ   stop
	LEAQ  1(SI)(R13*1), DX
	ADDQ  BX, R14
	JMP   move
