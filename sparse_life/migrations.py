"""Migration of the pickles that earlier releases wrote."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

_PACKAGE_PREFIX = "sparse_life."

# This maps each name that an old pickle can contain to the current name. If the old module still
# exists, it must call `install_pickle_aliases`.
MOVED_NAMES = {
    "animations.Movie": "formats.animation.NotebookAnimation",
    "finders.finding.Copies": "finders.find_replace.MatchSet",
    "finders.finding.Copy": "finders.find_replace.Match",
    "finders.syntheses.Recipe": "finders.synthesis.recipes.Recipe",
    "lab.clouds.Cloud": "experiments.occupancy.OccupancyMap",
    "lab.ensembles.Ensemble": "experiments.ensemble.ensembles.EnsembleResult",
    "lab.experiment.Experiment": "experiments.experiment.Experiment",
    "lab.experiment.Outcome": "experiments.experiment.RunOutcome",
    "lab.histories.History": "experiments.ensemble.samples.RunSamples",
    "lab.identity.Identity": "objects.identification.identity.Classification",
    "lab.lifetimes.Fragility": "experiments.lifetime.lifetimes.FragilityResult",
    "lab.lifetimes.Life": "experiments.lifetime.lifetimes.LifetimeEstimate",
    "lab.lifetimes.Lifetimes": "experiments.lifetime.lifetimes.LifetimeResult",
    "lab.planning.Point": "experiments.parameter_grid.ParameterPoint",
    "lab.recording.Series": "experiments.time_series.TimeSeries",
    "lab.results.Columns": "experiments.results.ColumnTable",
    "lab.scaling.Critical": "experiments.analysis.power_law_fit.CriticalPointFit",
    "lab.searches.Search": "experiments.soup_search.SoupSearchResult",
    "lab.searches.Soups": "experiments.soup_search.SoupParameters",
    "lab.statistics.Estimate": "experiments.analysis.statistics.Estimate",
    "lab.sweeps.Sweep": "experiments.sweeps.SweepResult",
    "lab.tables.Columns": "experiments.results.ColumnTable",
    "objects.collisions.Collision": "finders.collisions.Collision",
    "objects.finding.Copies": "finders.find_replace.MatchSet",
    "objects.finding.Copy": "finders.find_replace.Match",
    "objects.finding._Variant": "objects.parts.PartVariant",
    "objects.identity.Identity": "objects.identification.identity.Classification",
    "objects.parts.Pose": "objects.parts.PartVariant",
    "pattern._unpickle": "pattern._unpickle_pattern",
    "rule.Board": "migrations.PickledBoard",
    "rules.generations.Generations": "rules.families.generations.GenerationsTransition",
    "rules.investigator.Investigator": "rules.families.investigator.InvestigatorTransition",
    "rules.larger_than_life.LargerThanLife": (
        "rules.families.larger_than_life.LargerThanLifeTransition"
    ),
    "rules.markings.Marked": "rules.families.history.HistoryTransition",
    "rules.rule_file.read_rule_file": "rules.files.rule_file.read_rule_file",
    "rules.two_state.TwoState": "rules.families.two_state.TwoStateTransition",
    "rules.von_neumann.VonNeumann": "rules.families.von_neumann.VonNeumannTransition",
    "solver.solving.Solution": "solver.solve.Solution",
    "states.states_of": "states.create_states",
}


def _resolve_old_name(module_name: str, name: str) -> object:
    """Return the object that an earlier release called `module_name.name`."""
    new_path = MOVED_NAMES.get(f"{module_name.removeprefix(_PACKAGE_PREFIX)}.{name}")
    if new_path is None:
        raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
    new_module_name, _, new_name = new_path.rpartition(".")
    return getattr(import_module(_PACKAGE_PREFIX + new_module_name), new_name)


def install_pickle_aliases(module_globals: dict[str, Any]) -> None:
    """Give a module a `__getattr__` that resolves its old names through MOVED_NAMES."""
    module_globals["__getattr__"] = partial(_resolve_old_name, module_globals["__name__"])


class _RemovedModuleFinder:
    """The import hook that creates stub modules for the removed modules in MOVED_NAMES."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if any(f"{_PACKAGE_PREFIX}{old_path}".startswith(f"{name}.") for old_path in MOVED_NAMES):
            loader: Any = self
            return ModuleSpec(name, loader, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Use the default module creation."""

    def exec_module(self, module: ModuleType) -> None:
        install_pickle_aliases(vars(module))


def install_removed_module_finder() -> None:
    """Append the hook to `sys.meta_path`, so that it runs only for modules that do not exist."""
    finder: Any = _RemovedModuleFinder()
    sys.meta_path.append(finder)


class PickledBoard(NamedTuple):
    """A rule's topology in the pickles of release 0.1.0."""

    width: int
    height: int
    wraps: bool


def migrate_rule_state(state: dict[str, Any], create_rule: Callable[..., object]) -> dict[str, Any]:
    """Update a pickled rule. `create_rule` takes a truth table and a `PickledBoard`'s fields."""
    return vars(create_rule(state["table"], *state["board"])) if "board" in state else state


def migrate_simulation_state(
    state: dict[str, Any], convert_pattern: Callable[[Any], object]
) -> dict[str, Any]:
    """Replace the `pattern` attribute of release 0.1.0 with `states`."""
    if "pattern" in state:
        state["states"] = convert_pattern(state.pop("pattern"))
    return state


def migrate_result_state(state: dict[str, Any]) -> dict[str, Any]:
    """Update the attributes of a pickled sweep or ensemble."""
    state |= state.pop("_more", None) or state.pop("_averages", {})
    state.setdefault("_outcomes", state.pop("_histories", ()))
    return {"_points": ()} | state
