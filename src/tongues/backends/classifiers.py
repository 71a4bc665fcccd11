"""Common classifiers. scikit-learn fits them, and plain arrays keep and apply them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from tongues.units import Floats, Integers

Kind = Literal["svm", "forest", "tree", "knn", "logistic", "bayes"]
TextKind = Literal["svm", "multinomial", "forest", "tree", "knn", "logistic", "bayes"]
"""For counts, which may be sparse. Here `svm` is linear."""
_AnyKind = Kind | Literal["linear-svm", "multinomial"]
Arrays = dict[str, Floats]

_NEIGHBOURS = 5
# A class with no votes must still have a finite logarithm.
_VOTE_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Classifier:
    kind: _AnyKind
    arrays: Arrays

    @classmethod
    def fit(cls, kind: _AnyKind, points: Floats, labels: Integers) -> Self:
        """Every class up to the highest label must have a point."""
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return cls(kind, _KINDS[kind][0](points, labels))

    def scores(self, points: Floats) -> Floats:
        """`(points, classes)`"""
        return _KINDS[self.kind][1](self.arrays, points)


def text_classifier(kind: TextKind, counts: Any, labels: Integers) -> Classifier:
    if kind in ("knn", "bayes") and not isinstance(counts, np.ndarray):
        counts = counts.toarray()
    return Classifier.fit("linear-svm" if kind == "svm" else kind, counts, labels)


def _squared_distances(points: Floats, others: Floats) -> Floats:
    norms = np.add.outer(np.square(points).sum(axis=1), np.square(others).sum(axis=1))
    return np.asarray((norms - 2 * points @ others.T).clip(0))


def _fit_svm(points: Floats, labels: Integers) -> Arrays:
    """With a Gaussian kernel, each class against the rest."""
    from sklearn.svm import SVC

    gamma = 1 / (points.shape[1] * float(points.var()) or 1)
    machines = [SVC(gamma=gamma).fit(points, labels == label) for label in range(labels.max() + 1)]
    weights = np.zeros((len(points), len(machines)))
    for label, machine in enumerate(machines):
        weights[machine.support_, label] = machine.dual_coef_[0]
    used = weights.any(axis=1)
    biases = np.array([machine.intercept_[0] for machine in machines])
    return {
        "support": points[used],
        "weights": weights[used],
        "biases": biases,
        "gamma": np.array([gamma]),
    }


def _svm_scores(arrays: Arrays, points: Floats) -> Floats:
    kernel = np.exp(-arrays["gamma"] * _squared_distances(points, arrays["support"]))
    return np.asarray(kernel @ arrays["weights"] + arrays["biases"])


def _fit_forest(points: Floats, labels: Integers) -> Arrays:
    from sklearn.ensemble import RandomForestClassifier

    return _tree_arrays(RandomForestClassifier(random_state=0).fit(points, labels).estimators_)


def _fit_tree(points: Floats, labels: Integers) -> Arrays:
    from sklearn.tree import DecisionTreeClassifier

    return _tree_arrays([DecisionTreeClassifier(random_state=0).fit(points, labels)])


def _tree_arrays(estimators: list[Any]) -> Arrays:
    """All nodes in one table. A leaf's children are itself."""
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    children = [
        root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs)
        for root, pairs in zip(roots, children, strict=True)
    ]
    return {
        "roots": roots,
        "children": np.vstack(children),
        "features": np.concatenate([tree.feature.clip(0) for tree in trees]),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
        "shares": np.vstack([tree.value[:, 0] for tree in trees]).astype(np.float32),
    }


def _tree_scores(arrays: dict[str, Any], points: Floats) -> Floats:
    nodes = np.tile(arrays["roots"], (len(points), 1))
    # A child always comes after its parent, so this ends even for a forged file.
    while True:
        values = np.take_along_axis(points.astype(np.float32), arrays["features"][nodes], axis=1)
        below = arrays["children"][nodes, (values > arrays["thresholds"][nodes]).astype(int)]
        if (below <= nodes).all():
            return np.asarray(np.log(arrays["shares"][nodes].mean(axis=1) + _VOTE_FLOOR))
        nodes = np.maximum(nodes, below)


def _fit_knn(points: Floats, labels: Integers) -> Arrays:
    return {"points": points, "votes": np.eye(labels.max() + 1, dtype=np.float32)[labels]}


def _knn_scores(arrays: Arrays, points: Floats) -> Floats:
    nearest = _squared_distances(points, arrays["points"]).argsort(axis=1)[:, :_NEIGHBOURS]
    return np.asarray(np.log(arrays["votes"][nearest].mean(axis=1) + _VOTE_FLOOR))


def _fit_logistic(points: Floats, labels: Integers) -> Arrays:
    from sklearn.linear_model import LogisticRegression

    return _linear_arrays(LogisticRegression(max_iter=300).fit(points, labels))


def _fit_linear_svm(points: Floats, labels: Integers) -> Arrays:
    from sklearn.svm import LinearSVC

    return _linear_arrays(
        LinearSVC(C=0.3, class_weight="balanced", random_state=0).fit(points, labels)
    )


def _fit_multinomial(points: Floats, labels: Integers) -> Arrays:
    from sklearn.naive_bayes import MultinomialNB

    # Smoothing adds a tenth of a typical count, whatever their scale.
    fitted = MultinomialNB(alpha=0.1 * points.sum() / max(1, int((points > 0).sum())) or 1)
    weights = fitted.fit(points, labels).feature_log_prob_
    return {"weights": weights.T, "biases": np.zeros(len(weights))}


def _linear_arrays(fitted: Any) -> Arrays:
    # Of two classes, scikit-learn gives only the second's odds.
    first = int(len(fitted.coef_) == 1)
    return {
        "weights": np.pad(fitted.coef_.T, ((0, 0), (first, 0))),
        "biases": np.pad(fitted.intercept_, (first, 0)),
    }


def _linear_scores(arrays: Arrays, points: Floats) -> Floats:
    return np.asarray(points @ arrays["weights"] + arrays["biases"])


def _fit_bayes(points: Floats, labels: Integers) -> Arrays:
    from sklearn.naive_bayes import GaussianNB

    fitted = GaussianNB().fit(points, labels)
    return {"means": fitted.theta_, "variances": fitted.var_.clip(1e-30)}


def _bayes_scores(arrays: Arrays, points: Floats) -> Floats:
    means, variances = arrays["means"], arrays["variances"]
    costs = np.square(points[:, None] - means) / variances + np.log(variances)
    return np.asarray(-0.5 * costs.sum(axis=2))


_KINDS: dict[
    _AnyKind, tuple[Callable[[Floats, Integers], Arrays], Callable[[Arrays, Floats], Floats]]
] = {
    "svm": (_fit_svm, _svm_scores),
    "forest": (_fit_forest, _tree_scores),
    "tree": (_fit_tree, _tree_scores),
    "knn": (_fit_knn, _knn_scores),
    "logistic": (_fit_logistic, _linear_scores),
    "linear-svm": (_fit_linear_svm, _linear_scores),
    "multinomial": (_fit_multinomial, _linear_scores),
    "bayes": (_fit_bayes, _bayes_scores),
}
