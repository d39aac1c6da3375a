"""The nine classifiers, at fixed settings that suit thousands of features and few samples."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

CLASSIFIERS = ("knn", "logistic", "forest", "tree", "svm", "bayes", "adaboost", "gbdt", "xgboost")


def fit_classifier(name: str, samples: np.ndarray, labels: np.ndarray, seed: int) -> BaseEstimator:
    """Labels count from zero."""
    rarest = int(np.bincount(labels).min())
    everything = np.arange(len(labels))
    leaf = 1 + len(labels) // 200
    sampled = {"max_features": "sqrt", "random_state": seed}
    classifiers = {
        "knn": KNeighborsClassifier(min(11, rarest), algorithm="brute"),
        "logistic": LogisticRegression(C=min(1, 10 / samples.shape[1]), max_iter=500),
        "forest": RandomForestClassifier(60, min_samples_leaf=leaf, **sampled),
        "tree": DecisionTreeClassifier(max_depth=4, min_samples_leaf=leaf, random_state=seed),
        "svm": CalibratedClassifierCV(
            SVC(C=3),
            cv=min(3, rarest) if rarest > 1 else [(everything, everything)],
            ensemble=False,
        ),
        "bayes": GaussianNB(var_smoothing=1e-3),
        "adaboost": AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=1, **sampled), n_estimators=60, random_state=seed
        ),
        "gbdt": GradientBoostingClassifier(n_estimators=60, **sampled),
        "xgboost": XGBClassifier(
            n_estimators=60,
            max_depth=3,
            learning_rate=0.1,
            max_bin=32,
            colsample_bytree=min(1, 200 / samples.shape[1]),
            min_child_weight=min(1, rarest / 20),
            random_state=seed,
        ),
    }
    return classifiers[name].fit(samples, labels)
