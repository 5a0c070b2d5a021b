"""The network of methods/net.py on many calls at once, in JAX."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from ...methods.net import (
    CONTEXT_LAG,
    CONTEXT_OUTPUT,
    CONTEXT_PREFIX,
    Weights,
    apply_layer,
    project_inputs,
    step_gru,
)
from ...model.outputs import Array


class State(NamedTuple):
    hidden: Array  # calls x units
    context: Array
    pending_inputs: Array  # steps x calls x inputs, which the context path has not pooled yet


def make_initial_state(weights: Weights, pooling: int, call_count: int) -> State:
    context_unit_count = weights[CONTEXT_OUTPUT].shape[1] if pooling else 0
    return State(
        jnp.zeros((call_count, weights["recurrent"].shape[1])),
        jnp.zeros((call_count, context_unit_count)),
        jnp.zeros((pooling + CONTEXT_LAG - 1, call_count, weights["dense"].shape[1])),
    )


def _scan_gru(weights: Weights, path: str, state: Array, projections: Array) -> Array:
    def advance_state(state: Array, projection: Array) -> tuple[Array, Array]:
        state = step_gru(jnp, weights, path, state, projection)
        return state, state

    return jax.lax.scan(advance_state, state, projections)[1]


def run_network(
    weights: Weights, pooling: int, state: State, inputs: Array, state_mask: Array
) -> tuple[State, Array]:
    """The next state and the output layer's rows, from steps x calls x inputs. The steps fill
    whole pools. Calls start cold where `state_mask` is 0."""
    hidden, context, pending_inputs = (values * state_mask[:, None] for values in state)
    dense_offsets: Array = 0.0
    output_offsets: Array = 0.0
    if pooling:
        delayed_inputs, pending_inputs = jnp.split(
            jnp.concatenate([pending_inputs, inputs]), [len(inputs)]
        )
        pools = delayed_inputs.reshape(-1, pooling, *inputs.shape[1:]).mean(axis=1)
        projections = project_inputs(weights, CONTEXT_PREFIX, pools)
        # A cold call's first step has no pool behind it.
        context = step_gru(jnp, weights, CONTEXT_PREFIX, context, projections[0])
        context *= state_mask[:, None]
        later_contexts = _scan_gru(weights, CONTEXT_PREFIX, context, projections[1:])
        contexts = jnp.concatenate([context[None], later_contexts])
        context = contexts[-1]
        offsets = jnp.repeat(contexts @ weights[CONTEXT_OUTPUT].T, pooling, axis=0)
        dense_offsets, output_offsets = jnp.split(offsets, [len(weights["dense"])], axis=-1)
    states = _scan_gru(weights, "", hidden, project_inputs(weights, "", inputs, dense_offsets))
    rows = apply_layer(weights, "output", states) + output_offsets
    return State(states[-1], context, pending_inputs), rows


@partial(jax.jit, static_argnums=1)
def run_from_initial_state(weights: Weights, pooling: int, inputs: Array) -> Array:
    call_count = inputs.shape[1]
    state = make_initial_state(weights, pooling, call_count)
    inputs = inputs.astype(jnp.float32)
    return run_network(weights, pooling, state, inputs, jnp.zeros(call_count))[1]
