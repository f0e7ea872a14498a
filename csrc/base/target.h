/* SIMD targets, and the tables that hold one compiled copy of a vector kernel for each.
 *
 * A file named *.simd.c is compiled once per target. It defines `void PS_TARGETED(name)(...)`.
 * A header declares the copies with `PS_DECLARE_TARGETED(void, name, (parameters))`, and callers
 * write `PS_FOR_TARGET(name, target)(...)` with the target that was picked at import. */
#ifndef PS_TARGET_H
#define PS_TARGET_H

typedef enum { PS_BASELINE, PS_AVX2, PS_AVX512 } ps_target;

#define PS_JOIN_NOW(name, target) name##_##target
#define PS_JOIN(name, target) PS_JOIN_NOW(name, target)
#define PS_TARGETED(name) PS_JOIN(name, PS_TARGET)

#define PS_DECLARE_TARGETED(result, name, parameters)                                             \
    result name##_baseline parameters, name##_avx2 parameters, name##_avx512 parameters

#ifdef __x86_64__
#define PS_FOR_TARGET(name, target)                                                               \
    ((__typeof__(&name##_baseline)[]){name##_baseline, name##_avx2, name##_avx512}[target])
#else
#define PS_FOR_TARGET(name, target) ((void)(target), name##_baseline)
#endif

/* For Cython, which can call only a plain name: a macro of that name forwards to this one. */
#define PS_CALL(name, target, ...) PS_FOR_TARGET(name, target)(__VA_ARGS__)

/* The widest target that this processor and its operating system can run. */
static inline ps_target ps_widest_target(void)
{
#ifdef __x86_64__
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
        return PS_BASELINE;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
               ? PS_AVX512
               : PS_AVX2;
#else
    return PS_BASELINE;
#endif
}

#endif
