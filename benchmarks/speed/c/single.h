/* Opus calls the double-precision functions, which a Cortex-M4F would compute in software. */
#include <math.h>

#define fabs fabsf
#define floor floorf
#define log logf
#define log10 log10f
#define sqrt sqrtf
