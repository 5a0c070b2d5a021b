"""Upper limits on model size. The host engine is compiled with these capacities."""

MAX_CLASSES = 16  # including silence
MAX_BANDS = 40
MAX_CEPSTRA = 24
MAX_DELTA_WIDTH = 8
MAX_GAUSSIANS = 64  # per class
MAX_AVERAGE = 300  # frames
MAX_PSIGMA_LENGTH = 256  # frames
MAX_NET_UNITS = 128  # per layer
MAX_DTW_STEPS = 40  # 80 ms steps per clip
MAX_DTW_BAND = 8  # steps
MAX_TEMPLATES = 128  # total over all classes
MAX_DURATION_SECONDS = 300.0  # of a hangover or pause; the frame counters have 16 bits
MAX_BIAS = 31.0  # nats; Q10 in 16 bits
MAX_MODEL_BYTES = 16 << 20  # uncompressed
