"""scikit-learn's MLP, perceptrons and gradient-boosted trees, with its input checks off."""

import csv
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from common import LR, Array, Entry, workload
from safetensors.numpy import load_file
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

ADULT_CATEGORIES = [1, 3, 5, 6, 7, 8, 9, 13]
ADULT_NUMBERS = [0, 2, 4, 10, 11, 12]


def enter(name: str, path: Path) -> Entry:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    warnings.simplefilter("ignore")
    if name.startswith("boosting"):
        return boosting(path, one_hot=name.endswith("one-hot"))
    return mlp(path) if name == "scikit-learn" else perceptron(name, path)


def repeated(call: Callable[[], object]) -> Callable[[int], object]:
    return lambda times: [call() for _ in range(times)]


def mlp(path: Path) -> Entry:
    layers, xs, ys = workload(path)
    classes = np.arange(len(layers[-1][1]))
    hidden = [len(bias) for _, bias in layers[:-1]]
    net = MLPClassifier(
        hidden, alpha=0, batch_size=xs.shape[1], learning_rate_init=LR, shuffle=False
    )
    x, y = xs.reshape(-1, xs.shape[2]), ys.ravel()
    net.partial_fit(x, y, classes=classes)
    if len(classes) == 2:
        # It has one logit for two classes, which is the difference of ours.
        weight, bias = layers[-1]
        layers[-1] = (weight[1:] - weight[:1], bias[1:] - bias[:1])
    for index, (weight, bias) in enumerate(layers):
        net.coefs_[index][:], net.intercepts_[index][:] = weight.T, bias
    loss = log_loss(ys[0], net.predict_proba(xs[0]), labels=classes)
    return Entry(loss, repeated(lambda: net.partial_fit(x, y)), steps=len(xs))


def perceptron(name: str, path: Path) -> Entry:
    data = load_file(path)
    y, test_y = data["y"], data["test_y"]
    if name.endswith("binary"):
        y, test_y = y == 0, test_y == 0
    settings: dict[str, Any] = {"max_iter": 5, "tol": None, "random_state": 0}
    model = Perceptron(**settings)
    if name.endswith("averaged"):
        settings |= {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "eta0": 1}
        model = SGDClassifier(average=True, **settings)
    accuracy = model.fit(data["x"], y).score(data["test_x"], test_y)
    return Entry(accuracy, repeated(lambda: model.fit(data["x"], y)))


def adult(path: Path) -> tuple[Array, Array]:
    with path.open() as file:
        rows = np.array([row for row in csv.reader(file, skipinitialspace=True) if len(row) == 15])
    return rows[:, :14], np.char.startswith(rows[:, 14], ">")


def boosting(folder: Path, one_hot: bool) -> Entry:
    """Only `fit` is timed, where tealight's time includes reading, encoding and saving."""
    (x, y), (test_x, test_y) = adult(folder / "adult-train.csv"), adult(folder / "adult-test.csv")
    encoder = OneHotEncoder(sparse_output=False) if one_hot else OrdinalEncoder()
    columns = make_column_transformer((encoder, ADULT_CATEGORIES), ("passthrough", ADULT_NUMBERS))
    x, test_x = columns.fit_transform(x).astype(float), columns.transform(test_x).astype(float)
    native = None if one_hot else list(range(len(ADULT_CATEGORIES)))
    model = HistGradientBoostingClassifier(categorical_features=native, random_state=0)
    return Entry(model.fit(x, y).score(test_x, test_y), repeated(lambda: model.fit(x, y)))
