import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from tongues.backends.classifiers import Classifier
from tongues.backends.key_sounds import contributions, key_sounds, tally

REFERENCES = {
    "svm": OneVsRestClassifier(SVC()),
    "forest": RandomForestClassifier(random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
    "knn": KNeighborsClassifier(),
    "logistic": LogisticRegression(),
    "bayes": GaussianNB(),
}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", REFERENCES)
def test_plain_arrays_answer_as_scikit_learn_does(kind, classes):
    random, labels = np.random.default_rng(0), np.arange(400) % classes
    points = random.normal(size=(400, 5)) + random.normal(size=(classes, 5))[labels] / 2
    expected = REFERENCES[kind].fit(points[:200], labels[:200]).predict(points[200:])
    scores = Classifier.fit(kind, points[:200], labels[:200]).scores(points[200:])
    assert 0.3 < np.mean(expected == labels[200:]) < 1
    assert list(scores.argmax(axis=1)) == list(expected)


def test_a_key_sound_wins_its_own_language_and_not_others():
    # Sound 0 votes rightly in both classes. Sound 1 always votes for class 0.
    sounds, labels, votes = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [0, 0, 1, 0]])
    contributed = contributions(sounds, labels, votes, (2, 2))
    assert contributed.tolist() == [[0.5, 0], [0.5, 0]]
    assert key_sounds(contributed, 2).tolist() == [[True, False], [True, False]]


def test_votes_outweigh_margins_which_only_break_ties():
    assert tally(np.array([[1.0, 0], [1, 0], [0, 99]])).argmax() == 0
    assert tally(np.array([[1.0, 0], [0, 99]])).argmax() == 1
    assert tally(np.empty((0, 2))).tolist() == [0, 0]
