/* Detects whether the CPU and the operating system support the host engine's AVX2 build. */
#if defined(_WIN64) && defined(_M_X64)
#include <windows.h>
int lsift_has_avx2(void) { return IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE); }
#elif defined(__x86_64__)
/* AVX2 and BMI2 imply LZCNT, which older compilers cannot query. */
int lsift_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#else
int lsift_has_avx2(void) { return 0; }
#endif
