"""The public names, signatures and flags. `python tests/test_public_api.py` prints them."""

import dataclasses
import inspect

from helpers import ROOT

import lvqbook
from lvqbook.cli import _parser
from lvqbook.models.likelihood_ratio import RejectCurve
from lvqbook.validation.compare import Comparison
from lvqbook.validation.mv import MutationResult


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def members(kind):
    parts = kind in (lvqbook.Distance, lvqbook.Cost)  # what they inherit is internal
    ours = [kind] if parts else [base for base in kind.__mro__ if "lvqbook" in base.__module__]
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    for name in sorted(names - {"online_code", "regularization"}):
        value = getattr(kind, name)
        if inspect.isfunction(value) and not name.endswith("_request"):
            yield name + signature(value)
        elif isinstance(value, property) or parts:
            yield name


def surface():
    for module in (lvqbook, lvqbook.datasets):
        for name in sorted(set(module.__all__) - {"datasets"}):
            thing = getattr(module, name)
            yield f"{module.__name__}.{name}{signature(thing)}"
            if inspect.isclass(thing):
                yield from (f"  {name}.{member}" for member in members(thing))
    for kind in (MutationResult, Comparison):
        names = [field.name for field in dataclasses.fields(kind)]
        yield f"{kind.__name__}: {', '.join([*names, *members(kind)])}"
    yield f"RejectCurve: {', '.join(RejectCurve._fields)}"
    yield f"variants: {', '.join(sorted(lvqbook.list_variants()))}"
    for name, parser in _parser()._actions[-1].choices.items():
        flags = [(action.option_strings or [action.metavar])[-1] for action in parser._actions]
        yield f"lvqbook {name} {' '.join(flags)}"


def test_the_public_surface_is_as_pinned():
    assert list(surface()) == (ROOT / "tests/fixtures/public_api.txt").read_text().splitlines()


if __name__ == "__main__":
    print(*surface(), sep="\n")
