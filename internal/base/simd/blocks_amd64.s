//go:build !purego

#include "textflag.h"

// Eight rows are checked at once, and then moved one by one: on many processors the gather instructions are slower.
#define MOVE(load, store, width, i) \
	MOVL  (4*i)(SI)(AX*4), BX \
	load  (DX)(BX*width), BX  \
	store BX, (width*i)(DI)(AX*width)

// DI is the output, DX the values, BX the last valid row, SI the rows and CX their number. AX counts those done.
#define GATHER(load, store, width) \
	VMOVD        BX, X1            \
	VPBROADCASTD X1, Y1            \
	XORL         AX, AX            \
loop:                                  \
	VPMAXUD      (SI)(AX*4), Y1, Y0 \
	VPXOR        Y1, Y0, Y0        \
	VPTEST       Y0, Y0            \
	JNE          end               \
	MOVE(load, store, width, 0)    \
	MOVE(load, store, width, 1)    \
	MOVE(load, store, width, 2)    \
	MOVE(load, store, width, 3)    \
	MOVE(load, store, width, 4)    \
	MOVE(load, store, width, 5)    \
	MOVE(load, store, width, 6)    \
	MOVE(load, store, width, 7)    \
	ADDQ         $8, AX            \
	CMPQ         AX, CX            \
	JCS          loop              \
end:                                   \
	VZEROUPPER

// Eight marks, whose bits are lowest in BX, become positions at DI. Y2 has the first one's position, and Y3 eights.
#define POSITIONS \
	MOVBLZX   BX, R8           \
	SHRL      $8, BX           \
	VPMOVZXBD (DX)(R8*8), Y0   \
	VPADDD    Y2, Y0, Y0       \
	VPADDD    Y3, Y2, Y2       \
	VMOVDQU   Y0, (DI)(AX*4)   \
	POPCNTL   R8, R8           \
	ADDQ      R8, AX

// 32 bytes are compared with those in Y4 to Y7.
#define FIND(offset) \
	VMOVDQU   offset(SI), Y0 \
	VPCMPEQB  Y4, Y0, Y1     \
	VPCMPEQB  Y5, Y0, Y2     \
	VPCMPEQB  Y6, Y0, Y3     \
	VPCMPEQB  Y7, Y0, Y0     \
	VPOR      Y1, Y2, Y1     \
	VPOR      Y3, Y0, Y0     \
	VPOR      Y1, Y0, Y0     \
	VPMOVMSKB Y0, AX         \
	MOVL      AX, (offset/8)(DI)

// func gather8(out, values unsafe.Pointer, last int, rows *int32, count int) (done int)
TEXT ·gather8(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), DX
	MOVQ last+16(FP), BX
	MOVQ rows+24(FP), SI
	MOVQ count+32(FP), CX
	GATHER(MOVBLZX, MOVB, 1)
	MOVQ AX, done+40(FP)
	RET

// func gather32(out, values unsafe.Pointer, last int, rows *int32, count int) (done int)
TEXT ·gather32(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), DX
	MOVQ last+16(FP), BX
	MOVQ rows+24(FP), SI
	MOVQ count+32(FP), CX
	GATHER(MOVL, MOVL, 4)
	MOVQ AX, done+40(FP)
	RET

// func gather64(out, values unsafe.Pointer, last int, rows *int32, count int) (done int)
TEXT ·gather64(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), DX
	MOVQ last+16(FP), BX
	MOVQ rows+24(FP), SI
	MOVQ count+32(FP), CX
	GATHER(MOVQ, MOVQ, 8)
	MOVQ AX, done+40(FP)
	RET

// func whereAVX2(out *int32, marks *bool, count int, table *[256][8]byte, want bool) (found int)
TEXT ·whereAVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         marks+8(FP), SI
	MOVQ         count+16(FP), CX
	MOVQ         table+24(FP), DX
	MOVBLZX      want+32(FP), AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	MOVL         $8, AX
	VMOVD        AX, X3
	VPBROADCASTD X3, Y3
	VPXOR        Y2, Y2, Y2
	XORL         AX, AX

loop:
	VPCMPEQB  (SI), Y1, Y0
	VPMOVMSKB Y0, BX
	POSITIONS
	POSITIONS
	POSITIONS
	POSITIONS
	ADDQ      $32, SI
	SUBQ      $32, CX
	JNE       loop
	VZEROUPPER
	MOVQ      AX, found+40(FP)
	RET

// func findAVX2(out *uint64, data *byte, blocks int, wanted *[4]byte)
TEXT ·findAVX2(SB), NOSPLIT, $0-32
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         blocks+16(FP), CX
	MOVQ         wanted+24(FP), AX
	VPBROADCASTB (AX), Y4
	VPBROADCASTB 1(AX), Y5
	VPBROADCASTB 2(AX), Y6
	VPBROADCASTB 3(AX), Y7

loop:
	FIND(0)
	FIND(32)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNE  loop
	VZEROUPPER
	RET

// func divideAVX2(out, x, y *float64, count int) (anyZero bool)
TEXT ·divideAVX2(SB), NOSPLIT, $0-33
	MOVQ   out+0(FP), DI
	MOVQ   x+8(FP), SI
	MOVQ   y+16(FP), DX
	MOVQ   count+24(FP), CX
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	XORL   AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y0
	VMOVUPD (DX)(AX*8), Y1
	VDIVPD  Y1, Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	VCMPPD  $0, Y2, Y1, Y1 // equal
	VORPD   Y1, Y3, Y3
	ADDQ    $4, AX
	CMPQ    AX, CX
	JCS     loop
	VTESTPD Y3, Y3
	SETNE   anyZero+32(FP)
	VZEROUPPER
	RET

// func numbersAVX2(values *float64, count int) (done int)
TEXT ·numbersAVX2(SB), NOSPLIT, $0-24
	MOVQ values+0(FP), SI
	MOVQ count+8(FP), CX
	XORL AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y0
	VCMPPD  $3, 32(SI)(AX*8), Y0, Y0 // unordered
	VTESTPD Y0, Y0
	JNE     end
	ADDQ    $8, AX
	CMPQ    AX, CX
	JCS     loop

end:
	VZEROUPPER
	MOVQ AX, done+16(FP)
	RET

// Y0 has eight cells, which become marks at DI. DX is the bitmap, Y6 has its last cell, Y7 has 31 and Y8 has 1.
#define TEST_CELLS \
	VPMINUD      Y6, Y0, Y0         \
	VPSRLD       $5, Y0, Y1         \
	VPAND        Y7, Y0, Y0         \
	VEXTRACTI128 $1, Y1, X2         \
	LOAD_WORDS(X1)                  \
	LOAD_WORDS(X2)                  \
	VINSERTI128  $1, X2, Y1, Y1     \
	VPSRLVD      Y0, Y1, Y0         \
	VPAND        Y8, Y0, Y0         \
	VEXTRACTI128 $1, Y0, X1         \
	VPACKUSDW    X1, X0, X0         \
	VPACKUSWB    X0, X0, X0         \
	VMOVQ        X0, (DI)(AX*1)

// Four positions become the 32-bit words of the bitmap at them.
#define LOAD_WORDS(x) \
	VMOVQ   x, R8                  \
	VPEXTRQ $1, x, R10             \
	MOVL    R8, R9                 \
	SHRQ    $32, R8                \
	MOVL    R10, R11               \
	SHRQ    $32, R10               \
	VMOVD   (DX)(R9*4), x          \
	VPINSRD $1, (DX)(R8*4), x, x   \
	VPINSRD $2, (DX)(R11*4), x, x  \
	VPINSRD $3, (DX)(R10*4), x, x

#define BITMAP_CONSTANTS \
	VMOVD        BX, X6      \
	VPBROADCASTD X6, Y6      \
	VPCMPEQD     Y9, Y9, Y9  \
	VPSRLD       $27, Y9, Y7 \
	VPSRLD       $31, Y9, Y8 \
	XORL         AX, AX

// func bitmap32AVX2(out *bool, keys *int32, count int, words *uint64, origin, cells uint64)
TEXT ·bitmap32AVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         keys+8(FP), SI
	MOVQ         count+16(FP), CX
	MOVQ         words+24(FP), DX
	MOVQ         origin+32(FP), AX
	MOVQ         cells+40(FP), BX
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5
	BITMAP_CONSTANTS

loop:
	VMOVDQU (SI)(AX*4), Y0
	VPSUBD  Y5, Y0, Y0
	TEST_CELLS
	ADDQ    $8, AX
	CMPQ    AX, CX
	JCS     loop
	VZEROUPPER
	RET

// func bitmap64AVX2(out *bool, keys *int64, count int, words *uint64, origin, cells uint64)
TEXT ·bitmap64AVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         keys+8(FP), SI
	MOVQ         count+16(FP), CX
	MOVQ         words+24(FP), DX
	VPBROADCASTQ origin+32(FP), Y5
	MOVQ         cells+40(FP), BX
	VPXOR        Y10, Y10, Y10
	BITMAP_CONSTANTS

loop:
	// The low half of a difference is its cell, or all ones if the high half is not 0.
	VMOVDQU  (SI)(AX*8), Y1
	VMOVDQU  32(SI)(AX*8), Y2
	VPSUBQ   Y5, Y1, Y1
	VPSUBQ   Y5, Y2, Y2
	VSHUFPS  $0x88, Y2, Y1, Y0
	VSHUFPS  $0xDD, Y2, Y1, Y1
	VPCMPEQD Y10, Y1, Y1
	VPXOR    Y9, Y1, Y1
	VPOR     Y1, Y0, Y0
	VPERMQ   $0xD8, Y0, Y0
	TEST_CELLS
	ADDQ     $8, AX
	CMPQ     AX, CX
	JCS      loop
	VZEROUPPER
	RET

// func spreadAVX2(values *int32, gaps *bool, rows, count int, table *[256][8]byte) (rowsLeft, countLeft int)
TEXT ·spreadAVX2(SB), NOSPLIT, $0-56
	MOVQ values+0(FP), DI
	MOVQ gaps+8(FP), SI
	MOVQ rows+16(FP), CX
	MOVQ count+24(FP), BX
	MOVQ table+32(FP), DX

loop:
	VMOVQ     -8(SI)(CX*1), X0
	VPSLLW    $7, X0, X0
	VPMOVMSKB X0, AX
	VPMOVZXBD (DX)(AX*8), Y1
	VPERMD    -32(DI)(BX*4), Y1, Y0
	VMOVDQU   Y0, -32(DI)(CX*4)
	POPCNTL   AX, AX
	SUBQ      $8, CX
	LEAQ      -8(BX)(AX*1), BX
	CMPQ      BX, $8
	JGE       loop
	VZEROUPPER
	MOVQ      CX, rowsLeft+40(FP)
	MOVQ      BX, countLeft+48(FP)
	RET

// func prefetch(data *byte, size int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ data+0(FP), SI
	MOVQ size+8(FP), CX

loop:
	PREFETCHT1 (SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JGT        loop
	RET
