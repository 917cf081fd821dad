"""The loops behind the network's operations on a CPU. All arrays of numbers are float32."""

import math

import numpy as np

from wholeword.runtime.kernels import aligned, inlined, kernel

IMPOSSIBLE = -1e30  # stands for log 0 and, unlike -inf, leaves gradients finite

F = np.float32


@inlined
def exp(x: np.float32) -> np.float32:
    """2ⁿ times a short series, which vectorises where the library's does not. Below e⁻⁸⁷ it is zero."""
    x = min(max(x, F(-88)), F(88))
    n = np.floor(x * F(1 / math.log(2)) + F(0.5))
    r = x - n * F(math.log(2))
    series = F(1 / 24) + r * (F(1 / 120) + r * F(1 / 720))
    series = F(1) + r * (F(1) + r * (F(1 / 2) + r * (F(1 / 6) + r * series)))
    return F(series * np.int32(np.int32(n) + 127 << 23).view(np.float32))


def packed(matrix: np.ndarray) -> np.ndarray:
    """A matrix for `add_product` in half the bytes, if that loses nothing. A model file's weights have only so many.

    Of a float32 sixteen times as small, an int16 keeps the sign, the low five bits of the exponent and ten digits.
    """
    if np.abs(matrix).max() >= 32 or not np.array_equal(matrix.astype(np.float16), matrix):
        return matrix
    bits = (matrix / 16).view(np.int32)
    halves = aligned((matrix.size + 1) // 2).view(np.int16)[: matrix.size].reshape(matrix.shape)
    halves[:] = bits >> 16 & -0x8000 | bits >> 13 & 0x7FFF
    return halves


@inlined
def _value(weight: np.float32 | np.int16) -> np.float32:
    """A sixteenth of a packed weight. Zero comes back as 2⁻³¹."""
    if isinstance(weight, np.int16):
        return F(np.int32(np.int32(weight) << 13 & -0x70002000 | 0x30000000).view(np.float32))
    return weight


@inlined
def add_product(x: np.ndarray, matrix: np.ndarray, out: np.ndarray, rows: int) -> None:
    """out += x @ matrix, for the first few rows. Eight rows of the matrix at a time stay in the nearest cache."""
    whole, scale = len(matrix) // 8 * 8, F(16 if matrix.itemsize == 2 else 1)
    for k in range(0, whole, 8):
        m0, m1, m2, m3 = matrix[k], matrix[k + 1], matrix[k + 2], matrix[k + 3]
        m4, m5, m6, m7 = matrix[k + 4], matrix[k + 5], matrix[k + 6], matrix[k + 7]
        for row in range(rows):
            own, sums = x[row, k:], out[row]
            a, b, c, d = scale * own[0], scale * own[1], scale * own[2], scale * own[3]
            e, f, g, h = scale * own[4], scale * own[5], scale * own[6], scale * own[7]
            for j in range(len(sums)):
                first = a * _value(m0[j]) + b * _value(m1[j]) + c * _value(m2[j]) + d * _value(m3[j])
                sums[j] += first + e * _value(m4[j]) + f * _value(m5[j]) + g * _value(m6[j]) + h * _value(m7[j])
    for k in range(whole, len(matrix)):
        for row in range(rows):
            for j in range(out.shape[1]):
                out[row, j] += scale * x[row, k] * _value(matrix[k, j])


@kernel
def small_product(x: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    add_product(x, matrix, out, len(x))


@inlined
def largest(x: np.ndarray) -> np.float32:
    """By way of integers in the same order, whose maximum vectorises."""
    top = np.int32(-(2**31))
    for j in range(len(x)):
        bits = F(x[j]).view(np.int32)
        top = max(top, np.int32(bits ^ bits >> 31 & 0x7FFFFFFF))
    return F(np.int32(top ^ top >> 31 & 0x7FFFFFFF).view(np.float32))


@kernel
def logsumexp(x: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(x)):
        own, top, total = x[row], largest(x[row]), F(0)
        for j in range(len(own)):
            total += exp(own[j] - top)
        out[row] = top + math.log(total)


@kernel
def softmax(x: np.ndarray, bias: np.ndarray, log_totals: np.ndarray) -> None:
    """Of x + bias, in place."""
    for row in range(len(x)):
        own, total = x[row], F(0)
        for j in range(len(own)):
            own[j] += bias[j]
        top = largest(own)
        for j in range(len(own)):
            own[j] = exp(own[j] - top)
            total += own[j]
        for j in range(len(own)):
            own[j] *= F(1) / total
        log_totals[row] = top + math.log(total)


@kernel
def add_by_distance(logits: np.ndarray, by_distance: np.ndarray, past: int, reaches: np.ndarray) -> None:
    """`logits` is [streams · time, keys]."""
    for row in range(len(logits)):
        own, time = logits[row], row % len(reaches)
        first, end = max(0, past + time - reaches[time]), past + time
        near = own[first:end]
        for j in range(len(near)):
            near[j] += by_distance[np.uint64(len(near) - 1 - j)]
        own[:first] = IMPOSSIBLE
        own[end:] = IMPOSSIBLE


@kernel
def logsumexp_matching(logits: np.ndarray, keys: np.ndarray, asked: np.ndarray, out: np.ndarray) -> None:
    """`logits` is [streams · time, keys], and `keys` [streams, keys]."""
    for row in range(len(logits)):
        own, own_keys, total = logits[row], keys[row * len(keys) // len(logits)], F(0)
        top = largest(own)
        for j in range(len(own)):
            total += exp(own[j] - top) * F(own_keys[j] == asked[row])
        out[row] = top + math.log(total) if total > 0 else IMPOSSIBLE


@kernel
def sum_rows(table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        for source in rows[row]:
            if source < len(table) - 1:
                for j in range(out.shape[1]):
                    out[row, j] += table[source, j]


@kernel
def unit_scores(
    own: np.ndarray,
    by_row: np.ndarray,
    by_place: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    for at in range(len(own)):
        units, first, second, query, total = own[at], by_row[rows[at]], by_place[places[at]], queries[places[at]], F(0)
        for j in range(len(units)):
            units[j] = max(units[j] + first[j] + second[j], F(0))
            total += units[j] * query[j]
        out[at] = total


@kernel
def layer_norm(x: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(x)):
        own, mean, variance = x[row], F(0), F(0)
        for j in range(len(own)):
            mean += own[j] / F(len(own))
        for j in range(len(own)):
            variance += (own[j] - mean) * (own[j] - mean) / F(len(own))
        for j in range(len(own)):
            out[row, j] = (own[j] - mean) / math.sqrt(variance + F(1e-5))


@kernel
def symbol_logits(
    outputs: np.ndarray,
    gates: np.ndarray,
    spans: np.ndarray,
    counted: np.ndarray,
    cached: np.ndarray,
    counted_tables: int,
    folded: np.ndarray,
    capitals: np.ndarray,
    capital_column: int,
    biases: np.ndarray,
    nodes: np.ndarray,
    logits: np.ndarray,
) -> None:
    """See `Ops.symbol_logits`. It overwrites `outputs`."""
    for row in range(len(outputs)):
        own, bias = outputs[row], biases[nodes[row].rule]
        for table in range(spans.shape[1]):
            first, second = gates[row, 2 * table], gates[row, 2 * table + 1]
            entries = counted if table < counted_tables else cached
            for entry in entries[spans[row, table, 0] : spans[row, table, 1]]:
                own[entry.symbol] += first * entry.first + second * entry.second
        capital = own[capital_column]
        for j in range(len(bias)):
            logits[row, j] = own[np.uint64(folded[j])] + capitals[j] * capital + bias[j]
