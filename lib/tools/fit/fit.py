"""Fits the cost model to sweeps of the benchmark, and prints the next lib/plan/fitted_costs.h."""

import argparse
import sys
from pathlib import Path

import numpy as np
from cost_model import HOPPER, CostModel, Floats
from header import HEADER, write_header
from parameters import ALL_SHARED, LOOP, Parameter
from scipy import optimize, sparse

CPU_SLOWNESS = Parameter("cpu_slowness", 0.25, 4)


class Unknowns:
    """The logarithms of the free constants, and then each machine's CPU slowness."""

    def __init__(self, model: CostModel, only: str) -> None:
        # The shared constants serve every GPU, so only Hopper's sweeps change them.
        keeps_shared = bool(only) or model.sm != HOPPER
        owners = [("" if keeps_shared else f"shared {i}", p) for i, p in enumerate(ALL_SHARED)]
        for number, loop in enumerate(model.loops):
            is_free = only in loop and number in model.loop
            owners += [(loop * is_free, parameter) for parameter in LOOP]
        free = list(dict.fromkeys(owner for owner in owners if owner[0]))
        places = {owner: place for place, owner in enumerate(free)}
        # For each constant, its unknown, or -1 if it keeps the library's value.
        self.place = np.array([places.get(owner, -1) for owner in owners])
        self.kept = model.constants(fitted=True)
        self.machines = int(model.machine.max()) + 1

        parameters = [parameter for _, parameter in free] + [CPU_SLOWNESS] * self.machines
        self.low = np.log([parameter.low for parameter in parameters])
        self.high = np.log([parameter.high for parameter in parameters])
        start = np.ones(len(parameters))
        # So a short sweep refines the library's constants, and keeps what it says nothing about.
        start[self.place[self.place >= 0]] = self.kept[self.place >= 0]
        self.start = np.clip(np.log(start), self.low + 0.01, self.high - 0.01)

    def constants(self, unknowns: Floats) -> Floats:
        return np.where(self.place >= 0, np.exp(unknowns)[self.place], self.kept)

    def cpu_slowness(self, unknowns: Floats) -> Floats:
        """Relative to the machines' mean, since the library takes the constants as they are."""
        logarithms = unknowns[-self.machines :]
        slowness: Floats = np.exp(logarithms - logarithms.mean())
        return slowness

    def sparsity(self, model: CostModel) -> sparse.csr_matrix:
        """A sample depends only on the shared constants, its loop's, and its machine's."""
        uses = np.zeros((len(model.loops), len(self.start)), dtype=bool)
        uses[:, -self.machines :] = True
        for row, own in enumerate(self.place[len(ALL_SHARED) :].reshape(-1, len(LOOP))):
            places = np.concatenate([self.place[: len(ALL_SHARED)], own])
            uses[row, places[places >= 0]] = True
        rows = [sparse.csr_matrix(uses)[model.loop], sparse.identity(len(self.start))]
        return sparse.vstack(rows).tocsr()


def weights_of(model: CostModel, modelled: Floats, sharpness: int) -> Floats:
    """Plans that nearly win, in fact or in the model, matter most. So do long calls."""
    best = model.microseconds[model.fastest(model.microseconds)][model.product]
    modelled_best = modelled[model.fastest(modelled)][model.product]
    nearness = np.maximum(best / model.microseconds, modelled_best / modelled)
    weights: Floats = 0.05 / sharpness + nearness**sharpness * np.clip(best / 30, 1, 3)
    return np.sqrt(weights)


def fit(model: CostModel, only: str, steps: int) -> Floats:
    unknowns = Unknowns(model, only)

    def predict(values: Floats) -> Floats:
        return model.predict(unknowns.constants(values), unknowns.cpu_slowness(values))

    def residuals(values: Floats, weights: Floats) -> Floats:
        # The second part holds the constants that the samples say nothing about.
        # It must stay weak beside the least weight, or it overrules the slow plans' times.
        pull = 0.01 * (values - unknowns.start)
        return np.concatenate([weights * np.log(predict(values) / model.microseconds), pull])

    def solve(start: Floats, weights: Floats) -> Floats:
        found: Floats = optimize.least_squares(
            residuals,
            start,
            args=(weights,),
            bounds=(unknowns.low, unknowns.high),
            jac_sparsity=unknowns.sparsity(model),
            loss="soft_l1",  # outliers count only linearly
            f_scale=0.07,
            max_nfev=max(steps // 2, 1),
            tr_options={"maxiter": 50},
        ).x
        return found

    # The second solution attends to the plans that the first would choose.
    rough = solve(unknowns.start, weights_of(model, model.microseconds, 4))
    return unknowns.constants(solve(rough, weights_of(model, predict(rough), 10)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=Path, metavar="SWEEP.csv")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--only", default="", metavar="TEXT", help="fit only main loops named so")
    parser.add_argument("--steps", type=int, default=40, help="of the least-squares solver")
    parser.add_argument("--rates", default="", metavar="TEXT", help="from `fastgemm info`")
    parser.add_argument("--header", type=Path, default=HEADER, help="has the other GPUs' rows")
    arguments = parser.parse_args()
    try:
        previous = arguments.header.read_text(encoding="utf-8")
        module = arguments.build / "lib/tools/fit/libfastgemm-cost-model.so"
        model = CostModel(module, arguments.sweeps, arguments.rates)
    except KeyError as error:
        parser.error(f"a file has no column {error}")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    constants = fit(model, arguments.only, arguments.steps)
    for name, values in (("the library's", model.constants(fitted=True)), ("the new", constants)):
        regrets = model.regrets(values)
        print(
            f"with {name} constants, the choice takes {regrets.mean():.3f} times the best "
            f"on average, and {regrets.max():.2f} at worst",
            file=sys.stderr,
        )
    print(write_header(model.loops, constants.tolist(), model.sm, previous), end="")
    return 0


if __name__ == "__main__":
    sys.exit(main())
