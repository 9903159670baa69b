"""The default members and meta-learners."""

from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from antlearn._data.encoder import TableEncoder
from antlearn._stacking.members import Named


def default_members() -> Named:
    members = {
        "naive_bayes": GaussianNB(),
        "logistic": LogisticRegression(max_iter=1000),
        "1nn": KNeighborsClassifier(1),
        "5nn": KNeighborsClassifier(5),
        "tree": DecisionTreeClassifier(min_samples_leaf=2),
        "extra_trees": ExtraTreesClassifier(),
        "svc": SVC(),
    }
    return [(name, make_pipeline(TableEncoder(), member)) for name, member in members.items()]


def default_metas() -> Named:
    return [
        ("logistic", LogisticRegression(max_iter=1000)),
        ("naive_bayes", GaussianNB()),
        ("tree", DecisionTreeClassifier(max_depth=3)),
    ]
