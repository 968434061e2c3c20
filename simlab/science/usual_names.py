"""What to write for the names that the literature gives to rules and steps."""

import re

_SKLEARN = "{{kind: sklearn, estimator: sklearn.{}}}".format
_RULES = {
    "tree": "cart decision_tree classification_tree rpart dt",
    "knn": "nn k_nn nearest_neighbor nearest_neighbors nearest_neighbour nearest_neighbours",
    "forest": "random_forest rf ranger",
    "lasso": "glmnet cv.glmnet cv_glmnet",
    "{kind: lasso, mix: 0.5}": "elastic_net enet",
    "{kind: logistic, firth: true}": "firth logistf",
    "{kind: logistic, shrinkage: heuristic}": "shrinkage uniform_shrinkage",
    "logistic": "logit logreg logistic_regression lr glm",
    "svm": "svc linear_svm linear_svc lsvm support_vector_machine",
    "dlda": "diagonal_lda diag_lda",
    "lda": "fisher fda",
    "nearest_mean": "nmc nearest_centroid",
    "tuned": "grid_search",
    _SKLEARN("naive_bayes.GaussianNB"): "naive_bayes nb dqda",
    "{kind: svm, kernel: rbf}": "rbf rbf_svm radial_svm svm_radial",
    _SKLEARN("neural_network.MLPClassifier"): "mlp neural_network nnet",
    _SKLEARN("ensemble.GradientBoostingClassifier"): "boosting gbm gradient_boosting",
}
_STEPS = {
    "{kind: forward, features: 5}": "sfs forward_selection sequential_forward_selection stepwise",
    "backward": "sbs backward_elimination backward_selection",
    "undersample": "rus undersampling random_undersampling random_under_sampler downsample",
    "oversample": "ros oversampling random_oversampling random_over_sampler upsample",
    "{kind: recalibrate, slope: true, by: cv}": "platt platt_scaling sigmoid calibrate calibration",
    "standardize": "scale scaling standardise zscore standard_scaler normalize autoscale",
    "impute": "imputation mean_imputation simple_imputer",
    "one_hot": "dummies dummy one_hot_encoder",
    "{kind: ttest, features: 10}": "t_test select select_k_best anova filter",
    "{kind: pca, components: 5}": "principal_components",
    "{kind: threshold, at: prevalence}": "cutoff threshold_moving",
    "discretize": "binned bins discretise",
    "log_cpm": "cpm",
}


def usual_step(name: str) -> str | None:
    return _block(name, _STEPS)


def usual_rule(name: str) -> str | None:
    if neighbours := re.fullmatch(r"(\d{1,6})nn|knn(\d{1,6})", _plain(name)):
        return f"{{kind: knn, neighbors: {int(neighbours[1] or neighbours[2])}}}"
    return _block(name, _RULES)


def _block(name: str, blocks: dict[str, str]) -> str | None:
    named = (block for block, names in blocks.items() if _plain(name) in map(_plain, names.split()))
    return next(named, None)


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
