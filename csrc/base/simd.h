/* Vectors of the target's own width, and the few operations that the compilers' vector
 * extensions lack or compile badly. Only *.simd.c files include this. */
#ifndef PS_SIMD_H
#define PS_SIMD_H

#include <stdint.h>

#include "base/target.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define PS_VECTOR_BYTES 64
#define PS_X86(operation) _mm512_##operation
typedef __m512i ps_x86_integers;
#elif defined(__AVX2__)
#include <immintrin.h>
#define PS_VECTOR_BYTES 32
#define PS_X86(operation) _mm256_##operation
typedef __m256i ps_x86_integers;
#elif defined(__x86_64__)
#include <emmintrin.h>
#define PS_VECTOR_BYTES 16
#define PS_X86(operation) _mm_##operation
typedef __m128i ps_x86_integers;
#elif defined(__aarch64__)
#include <arm_neon.h>
#define PS_VECTOR_BYTES 16
#else
#error "pyshape builds for x86-64 and AArch64"
#endif

enum {
    PS_F64_LANES = PS_VECTOR_BYTES / 8,
    PS_F32_LANES = PS_VECTOR_BYTES / 4,
    PS_I16_LANES = PS_VECTOR_BYTES / 2,
    PS_U8_LANES = PS_VECTOR_BYTES,
};

/* Unaligned and free to alias, so `*(const vf32 *)floats` is a load from anywhere. */
#define PS_VECTOR __attribute__((vector_size(PS_VECTOR_BYTES), aligned(1), may_alias))
typedef double vf64 PS_VECTOR;
typedef float vf32 PS_VECTOR;
typedef int64_t vi64 PS_VECTOR;
typedef int32_t vi32 PS_VECTOR;
typedef int16_t vi16 PS_VECTOR;
typedef int8_t vi8 PS_VECTOR;
typedef uint8_t vu8 PS_VECTOR;

#define PS_INLINE static inline __attribute__((always_inline))

/* Subtracting zero, unlike adding it, keeps every value, so it costs nothing. */
PS_INLINE vf32 vf32_all(float value) { return value - (vf32){0}; }
PS_INLINE vf64 vf64_all(double value) { return value - (vf64){0}; }
PS_INLINE vf32 vf32_abs(vf32 a) { return (vf32)((vi32)a & INT32_MAX); }

/* A mask is the result of a comparison: all ones or all zeros in each lane. */
PS_INLINE vf32 vf32_select(vi32 mask, vf32 yes, vf32 no)
{
    return (vf32)((mask & (vi32)yes) | (~mask & (vi32)no));
}

#ifdef __x86_64__
#define PS_X86_BYTES(operation, a, b) (vu8) PS_X86(operation)((ps_x86_integers)a, (ps_x86_integers)b)
PS_INLINE vf32 vf32_min(vf32 a, vf32 b) { return PS_X86(min_ps)(a, b); }
PS_INLINE vf32 vf32_max(vf32 a, vf32 b) { return PS_X86(max_ps)(a, b); }
PS_INLINE vf32 vf32_sqrt(vf32 a) { return PS_X86(sqrt_ps)(a); }
PS_INLINE vf64 vf64_min(vf64 a, vf64 b) { return PS_X86(min_pd)(a, b); }
PS_INLINE vf64 vf64_max(vf64 a, vf64 b) { return PS_X86(max_pd)(a, b); }
PS_INLINE vf64 vf64_sqrt(vf64 a) { return PS_X86(sqrt_pd)(a); }
PS_INLINE vu8 vu8_min(vu8 a, vu8 b) { return PS_X86_BYTES(min_epu8, a, b); }
PS_INLINE vu8 vu8_max(vu8 a, vu8 b) { return PS_X86_BYTES(max_epu8, a, b); }
PS_INLINE vu8 vu8_minus_or_zero(vu8 a, vu8 b) { return PS_X86_BYTES(subs_epu8, a, b); }
#else
PS_INLINE vf32 vf32_min(vf32 a, vf32 b) { return vminq_f32(a, b); }
PS_INLINE vf32 vf32_max(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
PS_INLINE vf32 vf32_sqrt(vf32 a) { return vsqrtq_f32(a); }
PS_INLINE vf64 vf64_min(vf64 a, vf64 b) { return vminq_f64(a, b); }
PS_INLINE vf64 vf64_max(vf64 a, vf64 b) { return vmaxq_f64(a, b); }
PS_INLINE vf64 vf64_sqrt(vf64 a) { return vsqrtq_f64(a); }
PS_INLINE vu8 vu8_min(vu8 a, vu8 b) { return vminq_u8(a, b); }
PS_INLINE vu8 vu8_max(vu8 a, vu8 b) { return vmaxq_u8(a, b); }
PS_INLINE vu8 vu8_minus_or_zero(vu8 a, vu8 b) { return vqsubq_u8(a, b); }
#endif

/* A mask as one bit per lane, the first lane lowest. */
PS_INLINE uint32_t vi32_bits(vi32 mask)
{
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__x86_64__)
    return (uint32_t)PS_X86(movemask_ps)((vf32)mask);
#else
    return (uint32_t)vaddvq_s32(mask & (vi32){1, 2, 4, 8});
#endif
}

PS_INLINE uint64_t vi8_bits(vi8 mask)
{
#if defined(__AVX512F__)
    return _mm512_movepi8_mask((__m512i)mask);
#elif defined(__x86_64__)
    return (uint32_t)PS_X86(movemask_epi8)((ps_x86_integers)mask);
#else
    uint8x16_t bits = (vu8)mask & (vu8){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#endif
}

#endif
