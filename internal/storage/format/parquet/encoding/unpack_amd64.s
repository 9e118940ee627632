//go:build !purego

#include "textflag.h"

// func unpackAVX2(out *int32, data *byte, groups int, l *lanes)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-32
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         groups+16(FP), CX
	MOVQ         l+24(FP), AX
	VMOVDQU      (AX), Y1
	VMOVDQU      32(AX), Y2
	VPBROADCASTD 64(AX), Y3
	MOVQ         72(AX), BX
	MOVQ         80(AX), DX

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB     Y1, Y0, Y0
	VPSRLVD     Y2, Y0, Y0
	VPAND       Y3, Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        DX, SI
	ADDQ        $32, DI
	DECQ        CX
	JNE         loop
	VZEROUPPER
	RET
