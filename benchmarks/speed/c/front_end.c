/* linesift's front end alone: hops in, cepstra out. */
#include "lsift_fixed.h"
#include "lsift_model.c"
#include "lsift_stages.h"
#include "samples.h"

static lsift_stream_t stream;

/* noipa prevents the compiler from specialising the stages for constant `tables`. */
__attribute__((noipa)) void run_counted_step(const lsift_frontend_tables_t *tables)
{
    lsift_spectrum_t spectrum;
    stream.level = lsift_compute_level(tables, &stream.ring);
    lsift_compute_spectrum(tables, &stream.ring, &spectrum);
    const int32_t total = lsift_compute_log_mel(tables, &spectrum, stream.log_mel);
    lsift_compute_mfcc(tables, stream.log_mel, total, stream.result.mfcc);
    stream.ring.hop_index =
        (int_least8_t)lsift_advance_ring_index(stream.ring.hop_index, LSIFT_RING_HOPS);
}

void lsift_agent_serve(const lsift_port_t *port)
{
    /* A copy, so that the linker drops the model's method. */
    static const lsift_frontend_tables_t tables = lsift_model.frontend;
    while (read_samples(port, stream.ring.samples + stream.ring.hop_index * LSIFT_HOP, LSIFT_HOP)) {
        run_counted_step(&tables);
        for (int i = 0; i < tables.coefficient_count; i++) {
            write_value(port, stream.result.mfcc[i]);
        }
    }
}
