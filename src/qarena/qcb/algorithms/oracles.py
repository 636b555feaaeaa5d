"""The oracle suite. Each item has a reference circuit and, apart from it, the action that is checked."""

import itertools
from collections.abc import Sequence
from operator import xor
from typing import Any

from qarena.qcb.algorithms import queries, simon
from qarena.qcb.algorithms.boolean import all_of, parity, spells
from qarena.qcb.algorithms.writing import (
    BIT_ORDER,
    bit_strings,
    gate,
    multi_controlled,
    on,
    program,
    qasm_request,
    where,
)
from qarena.qcb.checks.unitary import Action, Unitary
from qarena.qcb.item import Item, Key, Recipe

SUDOKU_PAIRS = ((0, 1), (0, 2), (1, 3), (2, 3))


def _item(
    key: Key, problem: str, lines: Sequence[str], check: Unitary, include: str = "", ancillas: int = 0
) -> Item:
    width = check.width + ancillas
    file = "customgates.inc" if include else ""
    prompt = (
        f"{problem} {BIT_ORDER}\n\n{qasm_request(file)}, defines this as a gate `Oracle`, declares the "
        "qubits and applies the gate once. It must be exact up to a global phase, with no measurement. Any "
        f"further qubits, from index {check.width}, start as 0 and must end as 0.\n"
    )
    qasm = program(width, [on("Oracle", *range(width))], include=file, top=gate("Oracle", width, lines))
    return Item(key, prompt, qasm, check, given=include)


def _fields(key: Key) -> list[str]:
    """The digits of each part of an id's ending such as s101/k011."""
    return [part[1:] for part in key.variant.split("/")]


def _layout(n: int, outputs: int = 1) -> str:
    y = f"qubit {n}" if outputs == 1 else f"qubits {n} to {n + outputs - 1}"
    return (
        f"Build the oracle that maps |x>|y> to |x>|y XOR f(x)>, with x on qubits 0 to {n - 1} and y on {y},"
    )


def _gives_mcx(qubits: int) -> str:
    return (
        f'"customgates.inc" gives `mcx`, which takes {qubits} qubits and flips the last if all the others '
        "are 1."
    )


def _affine(mask: str, offset: int) -> Unitary:
    def action(bits: list[Any]) -> Action:
        return Action([*bits[:-1], bits[-1] ^ parity(bits[qubit] for qubit in where(mask)) ^ bool(offset)])

    return Unitary(len(mask) + 1, action, f"{mask}/{offset}", empty_passes="1" not in mask and not offset)


def bernstein_vazirani(key: Key) -> Item:
    (s,) = _fields(key)
    problem = f"{_layout(key.n)} for f(x) = x.s mod 2, the parity of the bits that x shares with s = {s}."
    return _item(key, problem, queries.parity_lines(s), _affine(s, 0))


def deutsch_jozsa(key: Key) -> Item:
    n, (b,) = key.n, _fields(key)
    if key.variant.startswith("c"):
        problem = f"{_layout(n)} for the constant function f(x) = {b}."
        return _item(key, problem, queries.parity_lines("0" * n, int(b)), _affine("0" * n, int(b)))
    flips = [on("x", qubit) for qubit in where(b)]
    problem = f"{_layout(n)} for the balanced function f(x) = the parity of x XOR b, with b = {b}."
    return _item(
        key, problem, [*flips, *queries.parity_lines("1" * n), *flips], _affine("1" * n, len(flips) % 2)
    )


def _multi_controlled_gates(n: int) -> tuple[str, str]:
    """The include, with QCircuitBench's own name for `mcz` too, and how a prompt describes it."""
    names = ["mcz", *{2: [], 3: ["ccz"]}.get(n, [f"c{n - 1}z"])]
    include = multi_controlled("mcx", "x", n) + "".join(multi_controlled(name, "z", n) for name in names)
    return (
        include,
        f"{_gives_mcx(n)} It also gives `mcz`, which takes {n} qubits and flips the sign of all ones.",
    )


def grover(key: Key) -> Item:
    n, (w,) = key.n, _fields(key)
    include, given = _multi_controlled_gates(n)
    problem = (
        f"Build the oracle on qubits 0 to {n - 1} that flips the sign of |{w}> and of no other basis state. "
        f"{given}"
    )
    check = Unitary(n, lambda bits: Action(bits, spells(bits, int(w, 2))), w)
    return _item(key, problem, queries.marking_lines(w, "mcz"), check, include)


def diffusion(key: Key) -> Item:
    n = key.n
    include, given = _multi_controlled_gates(n)
    problem = (
        f"Build 2|u><u| - I on qubits 0 to {n - 1}, the reflection about their uniform superposition |u>. "
        f"{given}"
    )
    check = Unitary(n, lambda bits: Action(bits, ~spells(bits, 0)), "", between_hadamards=True)
    return _item(key, problem, queries.diffusion_lines(n), check, include)


def _simon_function(x: Sequence[Any], s: str, b: str) -> list[Any]:
    lowest = x[where(s)[0]] if "1" in s else False
    return [bit ^ (lowest & (s[~place] == "1")) ^ (b[~place] == "1") for place, bit in enumerate(x)]


def simon_binary(key: Key) -> Item:
    n, (s, b) = key.n, _fields(key)

    def action(bits: list[Any]) -> Action:
        return Action([*bits[:n], *map(xor, bits[n:], _simon_function(bits[:n], s, b))])

    problem = (
        f"{_layout(n, n)} for Simon's problem with the secret s = {s} and the key b = {b}. With j the "
        "lowest qubit at which s is 1, f(x) = x XOR s XOR b if bit j of x is 1, and otherwise f(x) = x XOR "
        "b."
    )
    return _item(key, problem, simon.binary_lines((s,), b), Unitary(2 * n, action, key.variant))


def simon_multi(key: Key) -> Item:
    n, (first, second, b) = key.n, _fields(key)

    def action(bits: list[Any]) -> Action:
        x, y, t = bits[:n], bits[n:-1], bits[-1]
        choices = zip(y, _simon_function(x, first, b), _simon_function(x, second, b), strict=True)
        return Action([*x, *(bit ^ (~t & zero) ^ (t & one) for bit, zero, one in choices), t])

    problem = (
        f"{_layout(n, n)} where a selector on qubit {2 * n}, which must not change, picks the secret: s = "
        f"{first} if it is 0, and s = {second} if it is 1. The key is b = {b}. With j the lowest qubit at "
        "which s is 1, f(x) = x XOR s XOR b if bit j of x is 1, and otherwise f(x) = x XOR b."
    )
    return _item(
        key, problem, simon.binary_lines((first, second), b), Unitary(2 * n + 1, action, key.variant)
    )


def simon_ternary(key: Key) -> Item:
    n, (s, b) = key.n, _fields(key)
    j, tables = simon.ternary_table(s, b)

    def action(bits: list[Any]) -> Action:
        trits = [[spells(bits[2 * i : 2 * i + 2], value) for value in range(3)] for i in range(n)]
        f = [
            parity(trits[i][x_i] & trits[j][x_j] for (x_i, x_j), output in table.items() if output == value)
            for i, table in tables.items()
            for value in (1, 2)
        ]
        return Action([*bits[: 2 * n], *map(xor, bits[2 * n :], f)], promised=all_of(map(parity, trits)))

    problem = (
        f"{_layout(2 * n, 2 * n - 2)} for Simon's problem on {n} trits, with the secret s = {s} and the key "
        f"b = {b}, trit 0 rightmost. Trit i of a register is held in binary on its qubits 2i (the low bit) "
        "and 2i + 1; an x with a trit of 3 never occurs. With j the lowest place at which s is not 0, work "
        "out x - x_j s_j s + b trit by trit mod 3. f(x) is that string without its trit j."
    )
    check = Unitary(4 * n - 2, action, repr((j, tables)))
    return _item(key, problem, simon.ternary_lines(s, b), check)


def sudoku(key: Key) -> Item:
    def action(bits: list[Any]) -> Action:
        return Action([*bits[:4], bits[4] ^ all_of(bits[a] ^ bits[b] for a, b in SUDOKU_PAIRS)])

    compare = [on("cx", cell, 5 + place) for place, pair in enumerate(SUDOKU_PAIRS) for cell in pair]
    problem = (
        f"{_layout(4)} for a 2 by 2 sudoku. Qubits 0 and 1 are its top row, and 2 and 3 its bottom row. "
        f"f(x) is 1 if no row and no column holds the same bit twice. {_gives_mcx(5)}"
    )
    lines = [*compare, on("mcx", 5, 6, 7, 8, 4), *compare]
    return _item(key, problem, lines, Unitary(5, action, ""), multi_controlled("mcx", "x", 5), ancillas=4)


def triangle(key: Key) -> Item:
    n, rng = key.n, key.random()
    planted = set(itertools.combinations(sorted(rng.sample(range(n), 3)), 2))
    edges = [pair for pair in itertools.combinations(range(n), 2) if pair in planted or rng.random() < 0.4]
    return triangle_with(key, edges)


def triangle_with(key: Key, edges: Sequence[tuple[int, int]]) -> Item:
    n = key.n
    triples = itertools.combinations(range(n), 3)
    triangles = [nodes for nodes in triples if set(itertools.combinations(nodes, 2)) <= set(edges)]

    def action(bits: list[Any]) -> Action:
        counts: list[Any] = [True, False, False, False]  # are exactly 0, 1, 2 or 3 nodes chosen so far?
        for bit in bits[:n]:
            counts = [(same & ~bit) ^ (fewer & bit) for fewer, same in itertools.pairwise([False, *counts])]
        found = parity(spells(bits[:n], sum(1 << node for node in nodes)) for nodes in triangles)
        return Action([*bits[:n], bits[n] ^ found], promised=counts[3])

    problem = (
        f"{_layout(n)} for the graph with the nodes 0 to {n - 1} and the edges "
        f"{', '.join(map(str, edges))}. Bit i of x says whether node i is chosen, and exactly three always "
        "are. f(x) is 1 if they form a triangle. " + _gives_mcx(4)
    )
    check = Unitary(n + 1, action, repr(triangles), empty_passes=not triangles)
    return _item(
        key, problem, [on("mcx", *nodes, n) for nodes in triangles], check, multi_controlled("mcx", "x", 4)
    )


def _strings(letter: str, key: Key) -> list[str]:
    """A quarter of the strings, as in QCircuitBench, but at least eight."""
    return [letter + string for string in bit_strings(key.random(), key.n, max(8, 2 ** (key.n - 2)))]


def _simon_variants(key: Key) -> list[str]:
    return [f"s{s}/k{b}" for s, b in simon.secrets_and_keys(key, 682)]


def _multi_variants(key: Key) -> list[str]:
    return [f"s{first}/s{second}/k{b}" for first, second, b in simon.secret_pairs_and_keys(key, 24)]


def _ternary_variants(key: Key) -> list[str]:
    return [f"s{s}/k{b}" for s, b in simon.secrets_and_keys(key, 660, 3)]


_SIZES = range(2, 15)
BERNSTEIN_VAZIRANI = Recipe(_SIZES, bernstein_vazirani, lambda k: _strings("s", k), "s[01]{N}")
DEUTSCH_JOZSA = Recipe(_SIZES, deutsch_jozsa, lambda k: ["c0", "c1", *_strings("b", k)], "c[01]|b[01]{N}")
GROVER = Recipe(_SIZES, grover, lambda k: _strings("w", k), "w[01]{N}")
DIFFUSION = Recipe(_SIZES, diffusion)
SIMON = Recipe(_SIZES, simon_binary, _simon_variants, "s[01]{N}/k[01]{N}")
SIMON_MULTI = Recipe(range(2, 31), simon_multi, _multi_variants, "s[01]{N}/s[01]{N}/k[01]{N}")
SIMON_TERNARY = Recipe(range(2, 8), simon_ternary, _ternary_variants, "s(?!0+/)[012]{N}/k[012]{N}")
SUDOKU = Recipe((2,), sudoku)
TRIANGLE = Recipe(range(3, 15), triangle, lambda _: list("01234"))
