"""What to write for the names that the literature gives to rules."""

import re

_SKLEARN = "{{kind: sklearn, estimator: sklearn.{}}}".format
_BLOCKS = {
    "tree": "cart decision_tree classification_tree rpart dt",
    "knn": "nn k_nn nearest_neighbor nearest_neighbors nearest_neighbour nearest_neighbours",
    "{kind: bagging, base: {kind: tree, features_per_split: sqrt}}": "random_forest forest rf",
    "{kind: logistic, l1: 1}": "lasso",
    "{kind: logistic, l2: 1}": "ridge",
    "{kind: logistic, l1: 1, l2: 1}": "elastic_net glmnet",
    "logistic": "logit logreg logistic_regression lr glm",
    "svm": "svc linear_svm linear_svc lsvm support_vector_machine",
    "dlda": "diagonal_lda diag_lda",
    "lda": "fisher fda",
    "nearest_mean": "nmc nearest_centroid",
    "tuned": "grid_search",
    _SKLEARN("naive_bayes.GaussianNB"): "naive_bayes nb dqda",
    _SKLEARN("svm.SVC"): "rbf_svm",
    _SKLEARN("neural_network.MLPClassifier"): "mlp neural_network nnet",
    _SKLEARN("ensemble.GradientBoostingClassifier"): "boosting gbm gradient_boosting",
}


def usual_rule(name: str) -> str | None:
    plain = re.sub(r"[-_ ]", "", name.lower())
    if neighbours := re.fullmatch(r"(\d{1,6})nn|knn(\d{1,6})", plain):
        return f"{{kind: knn, neighbors: {int(neighbours[1] or neighbours[2])}}}"
    named = (block for block, names in _BLOCKS.items() if plain in names.replace("_", "").split())
    return next(named, None)
