"""One SAT solver in a separate process, so that it can be killed at any time.

It reads pickled requests from stdin and writes one reply to stdout for each, until stdin closes.
"""

import pickle
import sys
from array import array
from contextlib import suppress

lazy from pysat.solvers import Cadical195


def serve_requests() -> None:
    solver = None
    while True:
        is_new_formula, clauses, conflict_budget = pickle.load(sys.stdin.buffer)
        if is_new_formula or solver is None:
            solver = Cadical195()
            solver.configure({"phase": 0})  # Branch on false (a dead cell) first.
        for clause_length, literals in clauses.items():
            for clause in zip(*[iter(literals)] * clause_length, strict=True):
                solver.add_clause(clause)
        solver.conf_budget(conflict_budget)
        is_satisfiable = solver.solve_limited()
        model = array("i", solver.get_model() if is_satisfiable else ())
        pickle.dump((is_satisfiable, model), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        serve_requests()
