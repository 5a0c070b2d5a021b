/* What CMSIS-DSP expects of CMSIS-Core, which its source distribution lacks. Each intrinsic is
 * one instruction where the core has it. */
#ifndef CMSIS_COMPILER_H
#define CMSIS_COMPILER_H

#include <arm_acle.h>

#define __STATIC_INLINE static inline
#define __STATIC_FORCEINLINE static inline __attribute__((always_inline))
#define __ALIGNED(bytes) __attribute__((aligned(bytes)))
#define __WEAK __attribute__((weak))
#define __ASM __asm__

#define __CLZ(x) ((x) ? __builtin_clz(x) : 32)
#define __ROR(x, n) ((uint32_t)(x) >> (n) | (uint32_t)(x) << (-(n) & 31))

#ifdef __ARM_FEATURE_DSP
#define __SSAT __ssat
#define __USAT __usat
#define __QADD __qadd
#define __QSUB __qsub
#define __QADD16 __qadd16
#define __QSUB16 __qsub16
#define __SHADD16 __shadd16
#define __SHSUB16 __shsub16
#define __QASX __qasx
#define __QSAX __qsax
#define __SHASX __shasx
#define __SHSAX __shsax
#define __SMUAD __smuad
#define __SMUADX __smuadx
#define __SMUSD __smusd
#define __SMUSDX __smusdx
#define __SMLAD __smlad
#define __SMLADX __smladx
#define __SMLSDX __smlsdx
#define __SMLALD __smlald
#define __SXTB16 __sxtb16
#define PACK(form, a, b, shift) \
    ({ uint32_t packed; __asm__(form : "=r"(packed) : "r"(a), "r"(b), "I"(shift)); packed; })
#define __PKHBT(a, b, shift) PACK("pkhbt %0, %1, %2, lsl %3", a, b, shift)
#define __PKHTB(a, b, shift) \
    ((shift) ? PACK("pkhtb %0, %1, %2, asr %3", a, b, shift) : __PKHBT(b, a, 0))
#else
__STATIC_FORCEINLINE int32_t clamp(int32_t x, int32_t low, int32_t high)
{
    return x > high ? high : x < low ? low : x;
}
#define __SSAT(x, bits) clamp(x, -(1 << ((bits) - 1)), (1 << ((bits) - 1)) - 1)
#define __USAT(x, bits) clamp(x, 0, (1u << (bits)) - 1)
#endif

#endif
