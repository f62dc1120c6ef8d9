"""Fit the colour-naming model to a published table, and write the coefficients that Lookalike ships.

    python -m scripts.fit_colour_names path/to/w2c.mat

If human_ratings.tsv (Benavente, Vanrell and Baldrich) lies beside the table, the model is compared with it.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.optimize import minimize
from scipy.special import log_softmax

from lookalike.arrays import Floats, Pixels
from lookalike.colour import NAMES, name_probabilities
from lookalike.colour.model import COEFFICIENTS_FILE, cell_centres, cell_index, terms

CREDIT = (
    "Fitted by scripts/fit_colour_names.py to the table of J. van de Weijer, C. Schmid, J. Verbeek and "
    "D. Larlus, Learning Color Names for Real-World Applications, 2009."
)


def fit(features: Floats, targets: Floats) -> Floats:
    """Coefficients (terms, names) that minimise the cross-entropy to `targets` (cells, names)."""
    # The terms are strongly correlated, and L-BFGS converges only in an orthonormal basis.
    basis, triangle = np.linalg.qr(features)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        log_probabilities = log_softmax(basis @ flat.reshape(-1, len(NAMES)), axis=1)
        gradient = basis.T @ (np.exp(log_probabilities) - targets)
        return -float(np.vdot(targets, log_probabilities)), gradient.ravel()

    start = np.zeros(basis.shape[1] * len(NAMES))
    result = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxcor": 50})
    return np.linalg.solve(triangle, result.x.reshape(-1, len(NAMES)))


def write(coefficients: Floats) -> None:
    by_name = dict(zip(NAMES, coefficients.T.round(5).tolist(), strict=True))
    rows = ",\n".join(f'    "{name}": {json.dumps(row)}' for name, row in by_name.items())
    text = f'{{\n  "credit": "{CREDIT}",\n  "coefficients": {{\n{rows}\n  }}\n}}\n'
    COEFFICIENTS_FILE.write_text(text, encoding="utf-8")


def read_ratings(path: Path) -> tuple[Pixels, Floats]:
    """The rated colours (n, 3) that lie inside the RGB cube, and people's scores (n, names)."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    colours = np.array([[float(row[channel]) for channel in "RGB"] for row in rows])
    scores = np.array([[float(row[name.title()]) for name in NAMES] for row in rows])
    valid = ((colours >= 0) & (colours <= 255)).all(axis=1)
    return colours[valid].astype(np.uint8), scores[valid]


def agreement(first: Floats, second: Floats) -> float:
    return float(np.mean(first.argmax(axis=1) == second.argmax(axis=1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path, help="the path of w2c.mat")
    table_file = parser.parse_args().table
    table = np.ascontiguousarray(loadmat(table_file)["w2c"])
    write(fit(terms(cell_centres()), table))

    # The figures come from the file just written, so they include its rounding.
    model = name_probabilities(cell_centres().astype(np.uint8))
    errors = np.abs(model - table)
    print(f"Top name agrees with the table on {agreement(model, table):.1%} of the RGB cube")
    print(f"Mean probability error {errors.mean():.4f}, largest {errors.max():.3f}")
    print(f"Mean total variation distance {errors.sum(axis=1).mean() / 2:.4f}")
    if (ratings_file := table_file.with_name("human_ratings.tsv")).is_file():
        colours, scores = read_ratings(ratings_file)
        print(
            f"Top name agrees with people on {agreement(name_probabilities(colours), scores):.1%} "
            f"of {len(colours)} colours (the table: {agreement(table[cell_index(colours)], scores):.1%})"
        )


if __name__ == "__main__":
    main()
