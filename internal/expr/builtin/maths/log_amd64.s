//go:build !purego

#include "textflag.h"

#define SMALLEST    0(R8)
#define LARGEST     32(R8)
#define TO_EXPONENT 64(R8)
#define FRACTION    96(R8)
#define LOWEST      128(R8)
#define HALF_STEP   160(R8)
#define TWO_TO_52   192(R8)
#define BIASED_ZERO 224(R8)
#define LN2_HIGH    256(R8)
#define LN2_LOW     288(R8)
#define SEVENTH     320(R8)
#define SIXTH       352(R8)
#define FIFTH       384(R8)
#define QUARTER     416(R8)
#define THIRD       448(R8)
#define HALF        480(R8)

// func logAVX2(out, values *float64, count int, table *[256]anchor, constants *[16][4]uint64) (done int)
TEXT ·logAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ count+16(FP), CX
	MOVQ table+24(FP), DX
	MOVQ constants+32(FP), R8
	XORL AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y0
	VCMPPD  $0x19, SMALLEST, Y0, Y1 // not greater or equal, as NaN is too
	VCMPPD  $0x1E, LARGEST, Y0, Y2  // greater
	VORPD   Y1, Y2, Y1
	VTESTPD Y1, Y1
	JNE     end

	// Y0 becomes z, Y1 k, and Y2 the offsets of the anchors.
	VPADDQ TO_EXPONENT, Y0, Y0
	VPSRLQ $52, Y0, Y1
	VPOR   TWO_TO_52, Y1, Y1
	VSUBPD BIASED_ZERO, Y1, Y1
	VPAND  FRACTION, Y0, Y0
	VPADDQ HALF_STEP, Y0, Y2
	VPADDQ LOWEST, Y0, Y0
	VPSRLQ $45, Y2, Y2
	VPSLLQ $5, Y2, Y2

	// The anchors' four fields go to Y2, Y3, Y4 and Y5.
	VEXTRACTI128 $1, Y2, X3
	VMOVQ        X2, R9
	VPEXTRQ      $1, X2, R10
	VMOVQ        X3, R11
	VPEXTRQ      $1, X3, R12
	VMOVUPD      (DX)(R9*1), X6
	VMOVUPD      (DX)(R10*1), X7
	VMOVUPD      16(DX)(R9*1), X8
	VMOVUPD      16(DX)(R10*1), X9
	VINSERTF128  $1, (DX)(R11*1), Y6, Y6
	VINSERTF128  $1, (DX)(R12*1), Y7, Y7
	VINSERTF128  $1, 16(DX)(R11*1), Y8, Y8
	VINSERTF128  $1, 16(DX)(R12*1), Y9, Y9
	VUNPCKLPD    Y7, Y6, Y2
	VUNPCKHPD    Y7, Y6, Y3
	VUNPCKLPD    Y9, Y8, Y4
	VUNPCKHPD    Y9, Y8, Y5

	// Y0 becomes r, Y2 its square, and Y3 the series.
	VSUBPD Y2, Y0, Y0
	VMULPD Y3, Y0, Y0
	VMULPD Y0, Y0, Y2
	VMULPD SEVENTH, Y0, Y3
	VSUBPD SIXTH, Y3, Y3
	VMULPD Y2, Y3, Y3
	VMULPD FIFTH, Y0, Y6
	VSUBPD QUARTER, Y6, Y6
	VADDPD Y6, Y3, Y3
	VMULPD Y2, Y3, Y3
	VMULPD THIRD, Y0, Y6
	VSUBPD HALF, Y6, Y6
	VADDPD Y6, Y3, Y3
	VMULPD Y2, Y3, Y3

	// Y4 becomes base, and Y6 high.
	VMULPD  LN2_HIGH, Y1, Y6
	VADDPD  Y6, Y4, Y4
	VADDPD  Y0, Y4, Y6
	VMULPD  LN2_LOW, Y1, Y1
	VADDPD  Y5, Y1, Y1
	VSUBPD  Y6, Y4, Y4
	VADDPD  Y0, Y4, Y4
	VADDPD  Y1, Y4, Y4
	VADDPD  Y3, Y4, Y4
	VADDPD  Y6, Y4, Y4
	VMOVUPD Y4, (DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JCS     loop

end:
	VZEROUPPER
	MOVQ AX, done+40(FP)
	RET
