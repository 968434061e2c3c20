"""Models whose `classes` may list a block of values for each class."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import Field, ValidationError, WrapValidator, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import ClassCount, RandomShares, check_shares, class_count
from simlab.science.core.kinds import SpecBlock
from simlab.science.models.base import Model

C = TypeVar("C", bound=RandomShares)
Block = TypeVar("Block", bound=SpecBlock)


def blocks_of(block: type[SpecBlock]) -> WrapValidator:
    """For `classes`: a fault in a block is reported there, and not as one of the whole union."""

    def validate(given: Any, handler: Any) -> Any:
        if not isinstance(given, list | tuple):
            try:
                return handler(given)
            except ValidationError:
                given = ()
        if not 2 <= len(given) <= limits.CLASSES:
            raise InputError(
                f"must be a number from 2 to {limits.CLASSES}, or a list with a block for each"
            )
        return tuple(_validated(block, each, label) for label, each in enumerate(given))

    return WrapValidator(validate)


def _validated(block: type[SpecBlock], given: Any, label: int) -> SpecBlock:
    try:
        return block.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        if not isinstance(cause, InputError):
            cause = InputError(fault["msg"].replace("Input should", "must"))
        raise cause.under(label, *fault["loc"]) from None


Classes = Annotated[ClassCount | tuple[Block, ...] | None, Field(title="Classes")]


def shares_for(c: C, classes: int | None) -> C | tuple[float, ...]:
    """`c`, whose default of ½ stands for equal shares of any number of classes."""
    if classes is not None and classes > 2 and c == 0.5:
        return (1 / classes,) * classes
    check_shares(c, classes or class_count(c))
    return c


class ClassBlocks(Model):
    """A class's value is that of its block, or of its own key, as `mean1`; or the shared one."""

    keys_of_two: ClassVar[dict[str, tuple[str, str]]]
    """For each key of a block, the model's own keys for class 0 and class 1."""

    @model_validator(mode="after")
    def _check_blocks(self) -> Self:
        self.check_classes(class_count(self.class_probability))
        return self

    @property
    def class_probability(self) -> RandomShares:
        return shares_for(vars(self)["c"], self._stated_count)

    def check_classes(self, count: int) -> None:
        """Raise `InputError` unless it can describe this many."""
        if self._stated_count not in (None, count):
            raise InputError(
                f"gives {self._stated_count} classes, but there are {count}", ("classes",)
            )
        for key, own_keys in self.keys_of_two.items():
            for own in own_keys if count > 2 or self._blocks else ():
                if own != key and getattr(self, own) != type(self).model_fields[own].default:
                    message = (
                        f"is for two classes without blocks; put `{key}` in those of `classes`"
                    )
                    raise InputError(message, (own,))

    def of_class(
        self, label: int, key: str, make: Callable[[Any, str], Any] = lambda x, _: x
    ) -> Any:
        """What `make` gives for a class's value and its key, with any fault placed at that key."""
        if self._blocks and (value := getattr(self._blocks[label], key)) is not None:
            try:
                return make(value, key)
            except InputError as error:
                raise error.under("classes", label) from None
        own = self.keys_of_two[key][label] if label < 2 else key
        key = key if getattr(self, own, None) is None else own
        return make(getattr(self, key, None), key)

    def identity(self) -> dict[str, Any]:
        """Two classes draw the same samples, whether or not they are written as blocks."""
        found = super().identity()
        if self._stated_count == 2:
            blocks = found.pop("classes")
            for label, block in enumerate(blocks if self._blocks else ()):
                for key, value in block.items():
                    own = self.keys_of_two[key][label]
                    found |= {} if value == type(self).model_fields[own].default else {own: value}
        return found

    @property
    def _classes(self) -> Any:
        return vars(self)["classes"]

    @property
    def _blocks(self) -> tuple[SpecBlock, ...]:
        return self._classes if isinstance(self._classes, tuple) else ()

    @property
    def _stated_count(self) -> int | None:
        return len(self._blocks) or self._classes
