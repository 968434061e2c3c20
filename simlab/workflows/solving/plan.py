"""The sample size for a logistic risk model, from three figures and no spec."""

import html
import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

import pandas as pd
from pydantic import Field, model_validator
from scipy.special import ndtri

from simlab import __version__, limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.core.kinds import SpecBlock
from simlab.spec.document import Origin, as_yaml
from simlab.spec.experiment import Trials
from simlab.workflows.solving.riley import STRONGEST_AUC, WEAKEST_AUC, Population, riley_sizes
from simlab.workflows.solving.solve import solve
from simlab.workflows.solving.targets import Share

if TYPE_CHECKING:
    from distributed import Client

_SLOPES = (0.85, 1.15)
_HEADROOM = 3  # the sweep reaches this many times the guess


class Question(SpecBlock):
    """Its keys are the arguments of `plan`."""

    __sweepable__ = False

    predictors: Annotated[int, Field(ge=1, le=1000)]
    prevalence: Annotated[float, Field(ge=0.001, le=0.999)]
    auc: Annotated[float, Field(gt=WEAKEST_AUC, le=STRONGEST_AUC)] | None
    r2: Share | None
    slope: Share
    chance: Share
    mape: Share
    auc_loss: Share
    trials: Trials
    seed: Annotated[int, Field(ge=0)]

    @classmethod
    def of(cls, **given: Any) -> Self:
        with Origin("").explaining():
            return cls.model_validate(given)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.auc is None) == (self.r2 is None):
            raise InputError("give either `auc` or `r2`")
        guess, formula = self._guess, max(self.riley.values())  # the first checks `r2`
        if guess > limits.SAMPLE_SIZE:
            raise InputError(
                f"this needs about {guess:,.0f} patients, and at most "
                f"{limits.SAMPLE_SIZE:,} can be simulated; Riley's formulas give {formula:,}"
            )
        return self

    @cached_property
    def population(self) -> Population:
        if self.auc is not None:
            return Population(self.prevalence, self.auc)
        exact = Population.with_r2(self.prevalence, self.r2 or 0)
        return exact._replace(auc=round(exact.auc, 4))

    @property
    def cox_snell(self) -> float:
        return self.r2 or self.population.r2

    @property
    def riley(self) -> dict[str, int]:
        return riley_sizes(self.predictors, self.prevalence, self.cox_snell, self.slope)

    @property
    def targets(self) -> dict[str, dict[str, Any]]:
        slope, auc = {"measure": "calibration_slope"}, round(self.population.auc - self.auc_loss, 9)
        within = f"from {_SLOPES[0]} to {_SLOPES[1]} in {100 * self.chance:g}% of samples"
        return {
            f"mean calibration slope of at least {self.slope:g}": slope | {"at_least": self.slope},
            f"calibration slope {within}": slope | {"between": [*_SLOPES], "chance": self.chance},
            f"mean error of the risks of at most {self.mape:g}": {
                "measure": "mape",
                "at_most": self.mape,
            },
            f"mean AUC within {self.auc_loss:g} of the best": {"measure": "auc", "at_least": auc},
        }

    @property
    def _guess(self) -> float:
        """Large-sample theory's size for the hardest target. It sets only the range to search."""
        count, (prevalence, auc), margin = self.predictors, self.population, 1 - _SLOPES[0]
        in_units_of_information = (
            count / (1 - self.slope),
            count / margin + (ndtri((1 + self.chance) / 2) / margin) ** 2,
            count * (auc - 0.5) / (2 * self.auc_loss),
        )
        return max(
            max(in_units_of_information) / max(self.population.information, 1e-30),
            2 / math.pi * (count + 1) * prevalence * (1 - prevalence) / self.mape**2,
        )

    @property
    def spec(self) -> dict[str, Any]:
        # With under two events for each coefficient, the classes are often separable.
        least = 2 * (self.predictors + 1) / min(self.prevalence, 1 - self.prevalence)
        first, last = (math.ceil(math.log2(n / 25)) for n in (least, _HEADROOM * self._guess))
        powers = range(max(first, 0), max(first + 1, last, 1) + 1)
        population = {"prevalence": self.prevalence, "auc": self.population.auc}
        return {
            "name": "plan",
            "seed": self.seed,
            "trials": self.trials,
            "sweep": {"n": sorted({min(25 * 2**k, limits.SAMPLE_SIZE) for k in powers})},
            "model": {"kind": "logistic", "features": self.predictors} | population,
            "sample": {"n": "$n"},
            "rules": ["logistic"],
            "measures": ["calibration_slope", "mape", "auc"],
        }

    def spec_text(self) -> str:
        """The spec in YAML, under the command that solves it."""
        options = (f'--target "{as_yaml(each, True).strip()}"' for each in self.targets.values())
        command = " \\\n#     ".join(["#   simlab solve plan.yaml", *options])
        return f"# Save this as plan.yaml, and run:\n{command}\n{as_yaml(self.spec, None)}"

    def answer(self, workers: int | None, client: "Client | None") -> "Plan":
        targets = self.targets
        found = solve(self.spec, targets=[*targets.values()], workers=workers, client=client)
        simulated = found.assign(target=[*targets])[
            ["method", "target", "n", "n_low", "n_high", "decides", "note"]
        ]
        formulas = pd.DataFrame({"target": [*self.riley], "n": [*self.riley.values()]})
        formulas = formulas.assign(method="Riley", decides=False, note="")
        return Plan(self, pd.concat([simulated, formulas], ignore_index=True))


@dataclass(frozen=True, repr=False, eq=False)
class Plan:
    """What `plan` returns. Printing it shows the table and the sentence."""

    _question: Question
    table: pd.DataFrame
    """A row for each simulated target and each of Riley's criteria."""

    @property
    def n(self) -> int | None:
        """The size that meets every simulated target; None if one is out of reach."""
        n = self.table.n[self.table.decides].item()
        return None if n is pd.NA else int(n)

    @property
    def riley_n(self) -> int:
        """The size that meets all three of Riley's criteria."""
        return max(self._question.riley.values())

    @property
    def spec(self) -> dict[str, Any]:
        """The study that was searched."""
        return self._question.spec

    @property
    def targets(self) -> list[dict[str, Any]]:
        """The `targets` with which `solve` searched it."""
        return [*self._question.targets.values()]

    @property
    def sentence(self) -> str:
        """For the protocol of a study."""
        asked, hardest = self._question, self.table[self.table.decides].iloc[0]
        riley = f"The formulas of Riley et al. (2019) give {self.riley_n:,}."
        if self.n is None:
            largest = self.spec["sweep"]["n"][-1]
            return f"No sample of up to {largest:,} patients gave a {hardest.target}. {riley}"
        *others, last = (f"a {target}" for target in asked.targets)
        return (
            f"Assuming {asked.predictors} predictor parameter{'s' * (asked.predictors > 1)}, an "
            f"outcome in {100 * asked.prevalence:g}% of patients and an AUC of "
            f"{asked.population.auc:.3g} (Cox-Snell R² {asked.cox_snell:.3g}), logistic regression "
            f"needs {self.n:,} patients, about {self.n * asked.prevalence:,.0f} of them with the "
            f"outcome, for {', '.join(others)} and {last} (simulated with simlab {__version__}, "
            f"for independent normal predictors of equal strength). {riley}"
        )

    def _shown(self) -> pd.DataFrame:
        rows = []
        for method, target, n, low, high, decides, note in self.table.astype(object).values:
            size, interval = "–" if n is pd.NA else f"{n:,}", ""
            if n is not pd.NA and method != "Riley":
                interval = " to ".join("…" if end is pd.NA else f"{end:,}" for end in (low, high))
            rows.append(
                [
                    method,
                    target,
                    size,
                    interval,
                    "; ".join(filter(None, ["decides" * decides, note])),
                ]
            )
        return pd.DataFrame(rows, columns=["method", "target", "n", "95% interval", "note"])

    def __repr__(self) -> str:
        shown = self._shown()
        columns = [[name, *shown[name]] for name in shown]
        padded = [
            [(text.rjust if each[0] == "n" else text.ljust)(max(map(len, each))) for text in each]
            for each in columns
        ]
        lines = ("  ".join(line).rstrip() for line in zip(*padded, strict=True))
        return "\n".join([*lines, "", textwrap.fill(self.sentence, 100)])

    def _repr_html_(self) -> str:
        return f"{self._shown().to_html(index=False, border=0)}<p>{html.escape(self.sentence)}</p>"


def plan(
    predictors: int,
    prevalence: float,
    auc: float | None = None,
    *,
    r2: float | None = None,
    slope: float = 0.9,
    chance: float = 0.8,
    mape: float = 0.05,
    auc_loss: float = 0.02,
    trials: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    client: "Client | None" = None,
) -> Plan:
    """How many patients a logistic risk model needs, by simulation and by Riley's formulas.

    Parameters
    ----------
    predictors : int
        The number of coefficients to fit, besides the intercept.
    prevalence : float
        The share of patients who have the outcome.
    auc : float, optional
        The AUC, or C statistic, of the true risks. Give this or `r2`.
    r2 : float, optional
        Their Cox-Snell R².
    slope : float, default 0.9
        The least mean calibration slope, which is also the shrinkage factor of the formulas.
    chance : float, default 0.8
        The least probability that one sample's slope is from 0.85 to 1.15.
    mape : float, default 0.05
        The greatest mean absolute difference between the predicted and the true risks.
    auc_loss : float, default 0.02
        How far the mean AUC may fall below that of the true risks.
    trials : int, default 2000
        As in `solve`. Four times as many halve the intervals.
    seed : int, default 0
        The seed from which all random numbers follow.
    workers : int, optional
        Local workers; one a core by default.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, to compute there instead.

    Returns
    -------
    Plan
        Its `n` meets every simulated target, and `riley_n` all three of Riley's criteria. `table`
        has the size for each, and `sentence` is for a protocol. `solve(plan.spec,
        targets=plan.targets)` repeats the simulation.

    Examples
    --------
    >>> import simlab
    >>> found = simlab.plan(predictors=3, prevalence=0.3, auc=0.8, trials=100)
    >>> found.riley_n
    323
    """
    figures = {"predictors": predictors, "prevalence": prevalence, "auc": auc, "r2": r2}
    targets = {"slope": slope, "chance": chance, "mape": mape, "auc_loss": auc_loss}
    return Question.of(**figures, **targets, trials=trials, seed=seed).answer(workers, client)
