/* CPython entry points for linesift.Stream, on the stable ABI. A CFFI call with its buffers takes
 * as long as the analysis of a 20 ms packet. Included after resample.c and stream.c. */
#include <Python.h>

/* For shorter buffers, releasing the GIL costs more than another thread gains. */
#define MIN_GIL_RELEASE_BYTES 4096

typedef struct {
    lsift_state_t *state;
    PyThread_type_lock lock; /* guards the other fields; a data race would write out of bounds */
    int64_t sample_count;    /* at 8 kHz, since the last reset */
} lsift_engine_t;

typedef struct {
    Py_buffer buffer;
    int16_t *scratch;   /* NULL if `buffer` needs no conversion */
    const int16_t *pcm; /* at 8 kHz */
    ptrdiff_t sample_count;
} packet_t;

/* Pass the result to restore_gil. */
static PyThreadState *release_gil_if_long(ptrdiff_t byte_count)
{
    return byte_count < MIN_GIL_RELEASE_BYTES ? NULL : PyEval_SaveThread();
}

static void restore_gil(PyThreadState *thread_state)
{
    if (thread_state != NULL) {
        PyEval_RestoreThread(thread_state);
    }
}

/* Returns the lsift_sample_format_t of `buffer`, which is C-contiguous. */
static lsift_sample_format_t get_sample_format(const lsift_converter_t *converter,
                                               const Py_buffer *buffer)
{
    const char code = buffer->ndim == 1 && buffer->format[1] == '\0' ? buffer->format[0] : '\0';
    if (code == 'B' && converter->decode_table != NULL) {
        return FORMAT_OCTETS;
    }
    if (code == 'h' || (code == 'B' && converter->accepts_pcm_bytes)) {
        const int is_aligned = ((uintptr_t)buffer->buf | (uintptr_t)buffer->len) % 2 == 0;
        return is_aligned ? FORMAT_PCM : FORMAT_UNSUPPORTED;
    }
    return code == 'f' ? FORMAT_FLOATS : FORMAT_UNSUPPORTED;
}

/* Converts `object` to packet->pcm. Returns 0, with the converter unchanged, if Python must decode
 * and validate it. In both cases, the caller then calls close_packet. */
static int open_packet(const lsift_converter_t *converter, PyObject *object, packet_t *packet)
{
    Py_buffer *buffer = &packet->buffer;
    packet->scratch = NULL;
    if (PyObject_GetBuffer(object, buffer, PyBUF_ND | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        buffer->obj = NULL;
        return 0;
    }
    const lsift_sample_format_t format = get_sample_format(converter, buffer);
    if (format == FORMAT_PCM && converter->resampler == NULL) {
        packet->pcm = buffer->buf;
        packet->sample_count = buffer->len / 2;
        return 1;
    }
    if (format == FORMAT_UNSUPPORTED) {
        return 0;
    }
    const size_t count = (size_t)buffer->len / format;
    packet->pcm = packet->scratch = PyMem_Malloc(2 * compute_scratch_length(converter, count));
    if (packet->scratch == NULL) {
        return 0;
    }
    PyThreadState *thread_state = release_gil_if_long(buffer->len);
    packet->sample_count = convert_samples(converter, buffer->buf, format, count, packet->scratch);
    restore_gil(thread_state);
    return packet->sample_count >= 0;
}

static void close_packet(packet_t *packet)
{
    PyMem_Free(packet->scratch);
    PyBuffer_Release(&packet->buffer);
}

/* convert_packet(converter_address, packet) -> 8 kHz PCM as bytes, or None if open_packet fails. */
static PyObject *convert_packet(PyObject *module, PyObject *const *args, Py_ssize_t arg_count)
{
    packet_t packet;
    PyObject *pcm =
        open_packet(PyLong_AsVoidPtr(args[0]), args[1], &packet)
            ? PyBytes_FromStringAndSize((const char *)packet.pcm, 2 * packet.sample_count)
            : Py_NewRef(Py_None);
    close_packet(&packet);
    return pcm;
}

/* Returns (result rows as bytes, index of the first frame, whether a row has an event). */
static PyObject *push_pcm(lsift_engine_t *engine, const int16_t *pcm, size_t sample_count)
{
    lsift_state_t *state = engine->state;
    const size_t row_count = (state->stream.ring.pending_count + sample_count) / LSIFT_HOP;
    PyObject *rows = PyBytes_FromStringAndSize(NULL, row_count * sizeof(lsift_result_t));
    PyObject *offset = rows ? PyLong_FromLongLong(engine->sample_count / LSIFT_HOP) : NULL;
    PyObject *result = NULL;
    if (offset != NULL) {
        lsift_result_t *results = (lsift_result_t *)PyBytes_AsString(rows);
        PyThreadState *thread_state = release_gil_if_long(2 * sample_count);
        const int has_events = push_and_find_events(state, pcm, sample_count, results, row_count);
        restore_gil(thread_state);
        engine->sample_count += sample_count;
        result = PyTuple_Pack(3, rows, offset, has_events ? Py_True : Py_False);
    }
    Py_XDECREF(rows);
    Py_XDECREF(offset);
    return result;
}

/* push_packet(converter_address, packet, engine_address) -> the result of push_pcm, or None if
 * open_packet fails. */
static PyObject *push_packet(PyObject *module, PyObject *const *args, Py_ssize_t arg_count)
{
    lsift_engine_t *engine = PyLong_AsVoidPtr(args[2]);
    if (!PyThread_acquire_lock(engine->lock, NOWAIT_LOCK)) {
        PyThreadState *thread_state = PyEval_SaveThread(); /* the lock's owner may need the GIL */
        PyThread_acquire_lock(engine->lock, WAIT_LOCK);
        PyEval_RestoreThread(thread_state);
    }
    packet_t packet;
    PyObject *result = open_packet(PyLong_AsVoidPtr(args[0]), args[1], &packet)
                           ? push_pcm(engine, packet.pcm, packet.sample_count)
                           : Py_NewRef(Py_None);
    PyThread_release_lock(engine->lock);
    close_packet(&packet);
    return result;
}

/* Calls lsift_skip under the lock, without the GIL. Returns the previous engine->sample_count. */
int64_t lsift_skip_engine(lsift_engine_t *engine, size_t sample_count, lsift_result_t *results,
                          size_t capacity)
{
    PyThread_acquire_lock(engine->lock, WAIT_LOCK);
    const int64_t start = engine->sample_count;
    lsift_skip(engine->state, sample_count, results, capacity);
    engine->sample_count += sample_count;
    PyThread_release_lock(engine->lock);
    return start;
}

/* Calls lsift_reset under the lock, without the GIL. */
void lsift_reset_engine(lsift_engine_t *engine)
{
    PyThread_acquire_lock(engine->lock, WAIT_LOCK);
    lsift_reset(engine->state);
    engine->sample_count = 0;
    PyThread_release_lock(engine->lock);
}

/* Adds the entry points to the imported module `module_name`. Returns 0 on success. */
int lsift_add_entry_points(const char *module_name)
{
    static PyMethodDef functions[] = {
        {"convert_packet", (PyCFunction)(void (*)(void))convert_packet, METH_FASTCALL},
        {"push_packet", (PyCFunction)(void (*)(void))push_packet, METH_FASTCALL},
        {NULL}};
    const PyGILState_STATE gil_state = PyGILState_Ensure(); /* CFFI has released the GIL */
    PyObject *module = PyImport_ImportModule(module_name);
    const int status = module == NULL ? -1 : PyModule_AddFunctions(module, functions);
    Py_XDECREF(module);
    PyGILState_Release(gil_state);
    return status;
}
