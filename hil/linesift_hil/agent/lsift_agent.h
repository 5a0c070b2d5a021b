/* SPDX-License-Identifier: Apache-2.0
 * The board's side of `linesift hil`: receives audio and returns each stage's output. */
#ifndef LSIFT_AGENT_H
#define LSIFT_AGENT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int (*read_byte)(void);             /* blocks for an octet; negative at end of input */
    void (*write_byte)(unsigned octet); /* blocks until the octet is accepted */
    uint32_t (*cycles)(void);           /* a free-running counter, or NULL */
} lsift_port_t;

/* Serves requests until port->read_byte returns a negative value. Not reentrant (static state). */
void lsift_agent_serve(const lsift_port_t *port);

#ifdef __cplusplus
}
#endif
#endif
