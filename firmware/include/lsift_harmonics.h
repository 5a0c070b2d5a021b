/* Harmonic features of a spectrum: the strength of its partials and their frequency stability. */
#ifndef LSIFT_HARMONICS_H
#define LSIFT_HARMONICS_H

#define LSIFT_HARMONIC_BANDS 5
#define LSIFT_HARMONIC_LAGS 3
#define LSIFT_HARMONIC_FEATURES ((2 + LSIFT_HARMONIC_LAGS) * LSIFT_HARMONIC_BANDS)

#define LSIFT_PEAK_BINS 112
#define LSIFT_PEAK_ROWS 6    /* stored spectra: maximum lag + 1 */
#define LSIFT_PEAK_PADDING 4 /* zeros before and after each row */
#define LSIFT_PEAK_STRIDE (LSIFT_PEAK_PADDING + LSIFT_PEAK_BINS)

typedef struct {
    /* Ring buffer of rows: log2 power above the spectral envelope, in units of 1/14 */
    LSIFT_ALIGNED uint_least8_t peaks[LSIFT_PEAK_ROWS * LSIFT_PEAK_STRIDE + LSIFT_PEAK_PADDING];
    uint16_t energies[LSIFT_PEAK_ROWS][LSIFT_HARMONIC_BANDS]; /* sums of squared peaks / 8 */
    int16_t features[LSIFT_HARMONIC_FEATURES];                /* output, scaled by 1024 / ln 2 */
    int16_t newest_index;                                     /* row of `peaks` and `energies` */
} lsift_harmonics_t;

/* Updates state->features, in groups of one value per band: log peak energy, log(1 - correlation)
 * at each lag, and the frequency glide since the previous spectrum. */
void lsift_compute_harmonics(lsift_harmonics_t *state, const lsift_spectrum_t *spectrum);

#endif
