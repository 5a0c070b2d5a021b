/* Stub agent for the baseline of the flash measurement: the board's own code only. */
#include "lsift_agent.h"

void lsift_agent_serve(const lsift_port_t *port) { (void)port; }
