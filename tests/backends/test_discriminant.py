import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tongues.backends.discriminant import Decomposition
from tongues.numerics import log_normalised


def clouds(count, size, seed=0):
    layout, random = np.random.default_rng(99), np.random.default_rng(seed)
    labels = np.arange(count) % 4
    points = random.normal(size=(count, size)) + layout.normal(size=(4, size))[labels] / 3
    return points @ layout.normal(size=(size, size)) * layout.uniform(1, 50, size) + 1000, labels


def chances(discriminant, vectors):
    return np.exp(log_normalised(discriminant.gaussian_scores(discriminant.project(vectors))))


@pytest.mark.parametrize(("count", "size"), [(1200, 30), (60, 100)])
def test_without_shrinkage_it_is_scikit_learns_pipeline(count, size):
    vectors, labels = clouds(count, size)
    fresh, _ = clouds(50, size, seed=1)
    pipeline = make_pipeline(
        StandardScaler(), PCA(20, svd_solver="full"), LinearDiscriminantAnalysis(solver="lsqr")
    )
    ours = Decomposition.of(vectors, labels, 4).discriminant(20, shrinkage=0)
    np.testing.assert_allclose(
        chances(ours, fresh), pipeline.fit(vectors, labels).predict_proba(fresh), atol=2e-3
    )


def test_shrinkage_saves_it_where_the_scatter_is_singular():
    decomposition = Decomposition.of(*clouds(120, 200), 4)
    fresh, labels = clouds(400, 200, seed=1)
    plain, shrunk = (
        np.mean(
            chances(decomposition.discriminant(None, shrinkage), fresh).argmax(axis=1) == labels
        )
        for shrinkage in (0, 0.3)
    )
    assert shrunk > 0.9 > plain


def test_a_class_added_later_is_recognised_and_an_empty_one_never_wins():
    vectors, labels = clouds(2000, 30)
    old = labels < 3
    discriminant = Decomposition.of(vectors[old], labels[old], 4).discriminant(None, 0.01, spare=28)
    assert 3 not in chances(discriminant, vectors).argmax(axis=1)
    grown = discriminant.including(
        discriminant.project(vectors[~old]), labels[~old], 5, np.ones(500)
    )
    assert np.mean(chances(grown, vectors).argmax(axis=1) == labels) > 0.7


def test_one_spare_dimension_scores_a_spanned_vector_as_all_of_them_would():
    vectors, labels = clouds(2000, 30)
    decomposition, spanned = Decomposition.of(vectors, labels, 4), vectors[:3].mean(axis=0)
    whole, spanning, plain = (
        one.project(vectors) @ one.project(spanned)
        for one in (
            decomposition.discriminant(None, 0.1, spare=27),
            decomposition.discriminant(None, 0.1, spare=1, spanned=[spanned]),
            decomposition.discriminant(None, 0.1, spare=1),
        )
    )
    assert spanning == pytest.approx(whole, abs=0.02)
    assert plain != pytest.approx(whole, abs=1)


def test_memory_is_flat_in_the_number_of_vectors():
    def peak(count):
        random, labels = np.random.default_rng(0), np.arange(count) % 4
        tracemalloc.start()
        Decomposition.of((random.normal(size=200) for _ in labels), labels, 4)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(20_000) < 1.2 * peak(2_000)
