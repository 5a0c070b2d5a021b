"""Schedules a net's context path across hops, to minimise the worst-case hop cost."""

from collections.abc import Mapping
from itertools import count

from linesift_reference.methods.net import CONTEXT_LAG

SLICE_SIZE = 8  # rows of the dense layer, or units of the GRU, as in lsift_context.c
OUTPUT_HOP = 1  # phase of the context step in which the output is updated

# Costs are in multiplications of the net, which take about one Cortex-M4 instruction each.
SPECTRUM_COST = 8500  # per even hop, including the harmonic features and the input blocks
ROW_COST, UNIT_COST = 8, 32


def estimate_layer_cost(row_count: int, column_count: int) -> int:
    return row_count * (column_count + ROW_COST)


def estimate_gru_cost(unit_count: int, column_count: int) -> int:
    """column_count is the total of the input and recurrent projections."""
    return estimate_layer_cost(3 * unit_count, column_count + ROW_COST) + unit_count * UNIT_COST


def estimate_path_cost(
    input_count: int, dense_size: int, unit_count: int, output_count: int
) -> int:
    return (
        estimate_layer_cost(dense_size, input_count)
        + estimate_gru_cost(unit_count, dense_size + unit_count)
        + estimate_layer_cost(output_count, unit_count)
    )


def build_context_schedule(
    input_count: int, output_count: int, settings: Mapping[str, int]
) -> list[int]:
    """Return the number of slices to compute in each hop of a context step."""
    dense_size, unit_count = settings["dense"], settings["units"]
    main_path_cost = estimate_path_cost(input_count, dense_size, unit_count, output_count)
    context_dense_size, context_unit_count = settings["context_dense"], settings["context_units"]
    dense_slice_cost = estimate_layer_cost(SLICE_SIZE, input_count)
    gru_slice_cost = estimate_gru_cost(SLICE_SIZE, context_dense_size + context_unit_count)
    slice_costs = [dense_slice_cost] * (context_dense_size // SLICE_SIZE)
    slice_costs += [gru_slice_cost] * (context_unit_count // SLICE_SIZE)

    # Cost of each hop without slices, from the first after a complete pool to the output update.
    base_costs = [SPECTRUM_COST, main_path_cost + 2 * ROW_COST * input_count] * CONTEXT_LAG
    base_costs[-1] += estimate_layer_cost(dense_size + output_count, context_unit_count)
    candidates = (
        _assign_slices(base_costs, slice_costs, max_hop_cost)
        for max_hop_cost in count(max(base_costs), 100)
    )
    slice_counts = next(counts for counts in candidates if sum(counts) == len(slice_costs))

    schedule = [0] * (2 * settings["pooling"])
    for hops_before_output, slice_count in enumerate(reversed(slice_counts)):
        schedule[OUTPUT_HOP - hops_before_output] = slice_count
    return schedule


def _assign_slices(base_costs: list[int], slice_costs: list[int], max_hop_cost: int) -> list[int]:
    """Assign slices to hops greedily, in order, up to max_hop_cost. Return the count per hop."""
    pending_costs, slice_counts = list(slice_costs), []
    for hop_cost in base_costs:
        initial_count = len(pending_costs)
        while pending_costs and hop_cost + pending_costs[0] <= max_hop_cost:
            hop_cost += pending_costs.pop(0)
        slice_counts.append(initial_count - len(pending_costs))
    return slice_counts
