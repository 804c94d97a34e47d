#include "textflag.h"

// As signed bytes, control characters and those outside ASCII are all less than a space.
DATA space<>+0(SB)/1, $0x20
GLOBL space<>(SB), RODATA, $1

// CLASSIFY writes 32 bits of each mask, for the bytes at from(SI), to to(DI).
#define CLASSIFY(from, to) \
	VMOVDQU   from(SI), Y5  \
	VPCMPEQB  Y5, Y0, Y6    \
	VPMOVMSKB Y6, AX        \
	MOVL      AX, to+0(DI)  \
	VPCMPEQB  Y5, Y1, Y6    \
	VPMOVMSKB Y6, AX        \
	MOVL      AX, to+8(DI)  \
	VPCMPEQB  Y5, Y2, Y6    \
	VPMOVMSKB Y6, AX        \
	MOVL      AX, to+16(DI) \
	VPCMPEQB  Y5, Y3, Y6    \
	VPCMPGTB  Y5, Y4, Y7    \
	VPOR      Y6, Y7, Y6    \
	VPMOVMSKB Y6, AX        \
	MOVL      AX, to+24(DI)

// func classifyAVX2(out []Masks, text []byte, wanted *[4]byte)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-56
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	MOVQ         wanted+48(FP), AX
	VPBROADCASTB 0(AX), Y0
	VPBROADCASTB 1(AX), Y1
	VPBROADCASTB 2(AX), Y2
	VPBROADCASTB 3(AX), Y3
	VPBROADCASTB space<>(SB), Y4

block:
	CLASSIFY(0, 0)
	CLASSIFY(32, 4)
	ADDQ $64, SI
	ADDQ $32, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET

#define MARK(from, to) \
	VMOVDQU   from(SI), Y5 \
	VPCMPEQB  Y5, Y0, Y6   \
	VPCMPEQB  Y5, Y1, Y7   \
	VPCMPGTB  Y5, Y4, Y5   \
	VPOR      Y6, Y7, Y6   \
	VPOR      Y6, Y5, Y5   \
	VPMOVMSKB Y5, AX       \
	MOVL      AX, to(DI)

// func markAVX2(bitmap, text []byte, a, b byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-50
	MOVQ         bitmap_base+0(FP), DI
	MOVQ         bitmap_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	MOVBLZX      a+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVBLZX      b+49(FP), AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	VPBROADCASTB space<>(SB), Y4

block:
	MARK(0, 0)
	MARK(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	SUBQ $8, CX
	JNZ  block
	VZEROUPPER
	RET

// LIST writes the positions of the bits of the byte at at(SI), given that of its lowest in Y0.
#define LIST(at) \
	MOVBLZX   at(SI), AX     \
	VPMOVZXBD (BX)(AX*8), Y2 \
	VPADDD    Y0, Y2, Y2     \
	VMOVDQU   Y2, (DI)       \
	POPCNTL   AX, AX         \
	LEAQ      (DI)(AX*4), DI \
	VPADDD    Y1, Y0, Y0

// func positionsAVX2(out []int32, masks []uint64, base int32, table *[256][8]byte) int
TEXT ·positionsAVX2(SB), NOSPLIT, $0-72
	MOVQ         out_base+0(FP), DI
	MOVQ         masks_base+24(FP), SI
	MOVQ         masks_len+32(FP), CX
	MOVQ         table+56(FP), BX
	MOVL         base+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	MOVL         $8, AX
	VMOVD        AX, X1
	VPBROADCASTD X1, Y1

block:
	LIST(0)
	LIST(1)
	LIST(2)
	LIST(3)
	LIST(4)
	LIST(5)
	LIST(6)
	LIST(7)
	ADDQ $8, SI
	DECQ CX
	JNZ  block
	VZEROUPPER
	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	RET
