"""Scores `tealight train` beside scikit-learn on six public tables. See docs/tables.md.

    python crates/bench/peers/table_scores.py TEALIGHT FOLDER [SEED]

Every fourth row is held out: in the file's order, or after a shuffle if a seed is given.
"""

import csv
import io
import math
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble, impute, linear_model, pipeline, preprocessing

Floats = NDArray[np.float64]
Rows = list[list[str]]
MISSING = {"", "NA", "-200", "-200,0"}


@dataclass
class Table:
    name: str
    target: str
    classifies: bool = False
    delimiter: str = ","
    has_header: bool = True
    dropped: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    dates: str = "%d/%m/%Y"


TABLES = [
    Table("german-credit", "default", classifies=True),
    Table("mammography", "c7", classifies=True, has_header=False),
    Table("winequality-red", "quality", delimiter=";"),
    Table("ames", "SalePrice", dropped=("Order", "PID")),
    Table("bike-hours", "cnt", dropped=("casual", "registered"), dates="%m/%d/%y"),
    Table("air-quality", "RH", delimiter=";", flags=("--missing", "-200")),
]


def read(table: Table, folder: Path) -> tuple[list[str], Rows]:
    """The header, and the rows that have a target and repeat no earlier one."""
    with open(folder / f"{table.name}.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter=table.delimiter))
    header = rows.pop(0) if table.has_header else [f"c{at + 1}" for at in range(len(rows[0]))]
    kept = [at for at, name in enumerate(header) if name.strip(",") and name not in table.dropped]
    target = header.index(table.target)
    whole = (row for row in rows if len(row) > kept[-1] and row[target] not in MISSING)
    different = dict.fromkeys(tuple(row[at] for at in kept) for row in whole)
    return [header[at] for at in kept], [list(row) for row in different]


def quantity(table: Table, text: str) -> float:
    if text in MISSING:
        return math.nan
    if "/" in text:
        return datetime.strptime(text, table.dates).toordinal()
    return float(text.removesuffix(".00.00").replace(",", "."))


def encode(table: Table, cells: tuple[str, ...]) -> Floats:
    """A column as one of numbers, or else as one for each category."""
    try:
        return np.array([[quantity(table, text)] for text in cells])
    except ValueError:
        return np.asarray(np.array(cells)[:, None] == np.unique(cells), dtype=np.float64)


def losses(table: Table, answers: Floats, y: Floats) -> Floats:
    if table.classifies:
        return np.asarray(-np.log(answers[np.arange(len(y)), y.astype(int)].clip(1e-15)))
    return (answers.ravel() - y) ** 2


def score(table: Table, each: Floats) -> tuple[float, float]:
    """Log loss or RMSE, and its standard error."""
    mean, error = float(each.mean()), float(each.std(ddof=1)) / math.sqrt(len(each))
    return (mean, error) if table.classifies else (mean**0.5, error / (2 * mean**0.5))


def peers(table: Table, x: Floats, y: Floats, held: NDArray[np.bool_]) -> list[float]:
    """The scores of boosted trees and of a linear model."""
    if table.classifies:
        trees = ensemble.HistGradientBoostingClassifier(random_state=0)
        line = linear_model.LogisticRegression(max_iter=2000)
    else:
        trees = ensemble.HistGradientBoostingRegressor(random_state=0)
        line = linear_model.RidgeCV(np.logspace(-2, 4, 13))
    filled = impute.SimpleImputer(strategy="median", add_indicator=True)
    scores = []
    for model in trees, pipeline.make_pipeline(filled, preprocessing.StandardScaler(), line):
        model.fit(x[~held], y[~held])
        answers = (model.predict_proba if table.classifies else model.predict)(x[held])
        scores.append(score(table, losses(table, answers, y[held]))[0])
    return scores


def tealight(tool: str, table: Table, training: Rows, test: Rows) -> tuple[float, float, Floats]:
    """The score that training prints, its standard error, and the answers for the test rows.

    An answer is the classes' probabilities, or a number with the ends of its range of 0.9.
    """

    def run(rows: Rows, *arguments: str) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=table.delimiter).writerows(rows)
        return subprocess.check_output([tool, *arguments], input=text.getvalue(), text=True)

    with tempfile.TemporaryDirectory() as scratch:
        model = f"{scratch}/model.safetensors"
        shown = run(training, "train", "-", "--target", table.target, "--out", model, *table.flags)
        written = run(test, "predict", model, "-", *([] if table.classifies else ["--range=0.9"]))
    lines = list(csv.reader(written.splitlines(), delimiter=table.delimiter))[1:]
    value, error = re.findall(r"validation (?:log loss|RMSE) ([\d.]+).*?error ([\d.]+)", shown)[0]
    cells = [[cell.replace(",", ".") for cell in line[int(table.classifies) :]] for line in lines]
    return float(value), float(error), np.array(cells, dtype=np.float64)


def compare(tool: str, folder: Path, table: Table, seed: str | None) -> tuple[float, float]:
    """Prints a row. Gives the ratio to the better peer, and the printed score's miss in errors."""
    header, rows = read(table, folder)
    if seed is not None:
        random.Random(seed).shuffle(rows)
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    targets = columns.pop(table.target)
    if table.classifies:
        y = np.unique(targets, return_inverse=True)[1].astype(np.float64)
    else:
        y = encode(table, targets).ravel()
    x = np.hstack([encode(table, cells) for cells in columns.values()])
    held = np.arange(len(rows)) % 4 == 3
    trees, line = peers(table, x, y, held)
    training = [header, *(row for row, out in zip(rows, held, strict=True) if not out)]
    printed, error, answers = tealight(tool, table, training, [header, *rows[3::4]])
    in_range = "–"
    if not table.classifies:
        answers, low, high = answers.T
        in_range = f"{np.mean((low <= y[held]) & (y[held] <= high)):.1%}"
    own, own_error = score(table, losses(table, answers, y[held]))
    ratio = own / min(trees, line)
    cells = [f"{printed:.4g} ± {error:.2g}", f"{own:.4g} ± {own_error:.2g}", f"{trees:.4g}"]
    cells += [f"{line:.4g}", f"{ratio:.3f}", in_range]
    print("|", " | ".join([table.name, *cells]), "|", flush=True)
    return ratio, abs(own - printed) / math.hypot(error, own_error)


def main(tool: str, folder: str, seed: str | None = None) -> None:
    print("| Table | Printed | On the test rows | Boosting | Linear | Ratio | In range |")
    ratios, misses = np.array([compare(tool, Path(folder), table, seed) for table in TABLES]).T
    mean = math.exp(np.log(ratios).mean())
    print(f"geometric mean {mean:.3f}; printed scores within {misses.max():.1f} standard errors")


if __name__ == "__main__":
    main(*sys.argv[1:])
