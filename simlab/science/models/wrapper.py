"""What the models that change another model share."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from simlab.science.core.classifiers import Form
from simlab.science.core.fields import RandomShares
from simlab.science.core.responses import Need
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Subjects
from simlab.science.models.base import Model


def _parse(given: Any, info: ValidationInfo) -> Model:
    return Model.parse(given, folder=(info.context or {}).get("folder"))


AnyModel = Annotated[SerializeAsAny[Model], BeforeValidator(_parse)]


class ModelWrapper(Model):
    """It says of its samples what one model says, and of its true values what another says."""

    @property
    def sampled(self) -> Model:
        """By default, the field `base`."""
        return vars(self)["base"]

    @property
    def tested(self) -> Model:
        return self.sampled

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"base": vars(self)["base"].identity()}

    @property
    def space(self) -> Space:
        return self.sampled.space

    @property
    def class_probability(self) -> RandomShares:
        return self.sampled.class_probability

    @property
    def declared_levels(self) -> tuple[int, ...]:
        return self.sampled.declared_levels

    @property
    def may_have_gaps(self) -> bool:
        return self.sampled.may_have_gaps or self.tested.may_have_gaps

    def subjects_in(self, sampling: Sampling) -> Subjects | None:
        return self.sampled.subjects_in(sampling)

    @property
    def has_optimal_error(self) -> bool:
        return self.tested.has_optimal_error

    @property
    def knows_risks(self) -> bool:
        return self.tested.knows_risks

    @property
    def points_tested(self) -> int:
        return self.tested.points_tested

    def approximation(self, form: type[Form], need: Need) -> str | None:
        return self.tested.approximation(form, need)


def source_of(model: Model) -> Model:
    """The model that first draws the sample, inside any wrappers."""
    return source_of(model.sampled) if isinstance(model, ModelWrapper) else model
