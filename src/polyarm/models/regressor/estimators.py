"""The scikit-learn regressors that a policy's text can name."""

from typing import Any

from polyarm.core.errors import InputError
from polyarm.core.extras import optional
from polyarm.core.spec import FrozenDict, Spec

_MODULES = {
    "linear_model": ("LinearRegression", "Ridge", "Lasso", "ElasticNet", "BayesianRidge"),
    "tree": ("DecisionTreeRegressor",),
    "ensemble": (
        "RandomForestRegressor",
        "ExtraTreesRegressor",
        "GradientBoostingRegressor",
        "HistGradientBoostingRegressor",
    ),
    "neighbors": ("KNeighborsRegressor",),
    "svm": ("SVR",),
    "neural_network": ("MLPRegressor",),
}
_HOMES = {name: f"sklearn.{module}" for module, names in _MODULES.items() for name in names}


class Estimator(Spec, abstract=True):
    """A regressor's class name, and those of its parameters that differ from the defaults."""

    parameters: FrozenDict

    def __init__(self, **parameters: Any) -> None:
        object.__setattr__(self, "parameters", self.frozen("parameters", dict(sorted(parameters.items()))))
        try:
            self.build()._validate_params()
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from None

    def build(self) -> Any:
        name = type(self).__name__
        return getattr(optional(_HOMES[name], "sklearn"), name)(**self.parameters)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.parameters.items())})"


# Each is a global, so that it can be sent to a worker process.
_SPECS = {name: type(name, (Estimator,), {"__init__": Estimator.__init__, "__module__": __name__}) for name in _HOMES}
globals().update(_SPECS)


def described(estimator: Any) -> Any:
    """The estimator as a spec if text can spell it, and otherwise a copy that later changes cannot reach."""
    name = type(estimator).__name__
    if name in _HOMES and type(estimator) is getattr(optional(_HOMES[name], "sklearn"), name):
        defaults = type(estimator)().get_params(deep=False)
        given = estimator.get_params(deep=False)
        changed = {key: value for key, value in given.items() if repr(value) != repr(defaults[key])}
        if all(map(_literal, changed.values())):
            return _SPECS[name](**changed)
    return optional("sklearn.base", "sklearn").clone(estimator)


def _literal(value: Any) -> bool:
    return all(map(_literal, value)) if isinstance(value, list | tuple) else isinstance(value, str | int | float | None)
