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
#define PS_X86_BYTES(operation, a, b)                                                             \
    (vu8) PS_X86(operation)((ps_x86_integers)a, (ps_x86_integers)b)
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

PS_INLINE uint32_t vi16_bits(vi16 mask)
{
#if defined(__AVX512F__)
    return _mm512_movepi16_mask((__m512i)mask);
#elif defined(__AVX2__)
    __m128i high = _mm256_extracti128_si256((__m256i)mask, 1);
    __m128i low = _mm256_castsi256_si128((__m256i)mask);
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(low, high));
#elif defined(__x86_64__)
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16((__m128i)mask, _mm_setzero_si128()));
#else
    return (uint32_t)vaddvq_s16(mask & (vi16){1, 2, 4, 8, 16, 32, 64, 128});
#endif
}

PS_INLINE vf64 vf64_select(vi64 mask, vf64 yes, vf64 no)
{
    return (vf64)((mask & (vi64)yes) | (~mask & (vi64)no));
}

PS_INLINE double vf64_least(vf64 a)
{
#if defined(__AVX512F__)
    return _mm512_reduce_min_pd(a);
#elif defined(__AVX2__)
    __m128d two = _mm_min_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return two[1] < two[0] ? two[1] : two[0];
#else
    return a[1] < a[0] ? a[1] : a[0];
#endif
}

PS_INLINE vi16 vi16_min(vi16 a, vi16 b)
{
#ifdef __x86_64__
    return (vi16)PS_X86(min_epi16)((ps_x86_integers)a, (ps_x86_integers)b);
#else
    return vminq_s16(a, b);
#endif
}

PS_INLINE int16_t vi16_least(vi16 a)
{
    int16_t lanes[PS_I16_LANES], least = INT16_MAX;
    *(vi16 *)lanes = a;
#pragma GCC unroll 1 /* kept as a loop, it becomes a vector reduction */
    for (int lane = 0; lane < PS_I16_LANES; lane++)
        least = lanes[lane] < least ? lanes[lane] : least;
    return least;
}

/* In each 16-bit lane, the sum of its two products, which must fit. */
PS_INLINE vi16 vi16_pair_products(vu8 a, vi8 b)
{
#ifdef __AVX2__
    return (vi16)PS_X86(maddubs_epi16)((ps_x86_integers)a, (ps_x86_integers)b);
#else
    typedef uint16_t pairs PS_VECTOR;
    return (vi16)((pairs)a & 255) * ((vi16)((pairs)b << 8) >> 8) +
           (vi16)((pairs)a >> 8) * ((vi16)b >> 8);
#endif
}

/* Stores one byte for each lane, which must fit. */
PS_INLINE void vi32_store_bytes(vi32 a, int8_t *bytes)
{
#if defined(__AVX2__) && !defined(__AVX512F__)
    __m128i high = _mm256_extracti128_si256((__m256i)a, 1);
    __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)a), high);
    _mm_storeu_si64(bytes, _mm_packs_epi16(words, words));
#else
    typedef int8_t narrow __attribute__((vector_size(PS_F32_LANES), aligned(1), may_alias));
    *(narrow *)bytes = __builtin_convertvector(a, narrow);
#endif
}

PS_INLINE vf64 vf64_from_floats(const float *floats)
{
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps(floats));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(floats));
#else
    return (vf64){floats[0], floats[1]};
#endif
}

/* The next two round differently on each target, so they serve only bounds that have a margin. */
PS_INLINE vf32 vf32_multiply_add(vf32 a, vf32 b, vf32 c)
{
#if defined(__AVX2__)
    return PS_X86(fmadd_ps)(a, b, c);
#elif defined(__x86_64__)
    return a * b + c;
#else
    return vfmaq_f32(c, a, b);
#endif
}

PS_INLINE float vf32_sum(vf32 a)
{
#if defined(__AVX512F__)
    return _mm512_reduce_add_ps(a);
#elif defined(__AVX2__)
    __m128 four = _mm256_castps256_ps128(a) + _mm256_extractf128_ps(a, 1);
    __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
#else
    return (a[0] + a[2]) + (a[1] + a[3]);
#endif
}

#endif
