"""`compare` and `MutationSearch`."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lvqbook import (
    GLVQ,
    MutationSearch,
    compare,
    list_variants,
    mutation_validate,
    register_variant,
)

X, Y = blobs(90, 4, 3, gap=2.5)
QUICK = {"prototype_grid": [1, 2], "n_repeats": 2, "random_state": 0, "verbose": False}


def warnings_of(*args, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        report = compare(*args, **QUICK | options)
    return report, [str(warning.message) for warning in caught]


def test_every_suitable_variant_takes_part():
    report, messages = warnings_of(X, Y)
    table = report.table
    assert messages == []
    assert set(table["variant"]) == set(list_variants()) - {"roclvq"}
    assert table["failure"].isna().all()
    assert table["mv_corrected"].round(10).is_monotonic_decreasing
    assert np.allclose(table["delta"], table["mv"] - table["cv"])
    assert report.best_estimator.n_parameters_ == table["n_parameters"][0]
    assert "<table" in report._repr_html_()


def test_rows_are_what_the_single_functions_give():
    folds = KFold(3, shuffle=True, random_state=1)
    row = compare(X, Y, ["glvq"], cv=folds, **QUICK).table.set_index("prototypes_per_class").loc[2]
    model = GLVQ(2, random_state=0)
    assert row["mv"] == mutation_validate(model, X, Y, n_repeats=2, random_state=0).mv
    assert row["cv"] == cross_val_score(model, X, Y, cv=folds).mean()


def test_ties_go_to_the_smaller_model():
    table = compare(*blobs(gap=100), ["gmlvq", "glvq"], rank_by="cv", **QUICK).table
    assert table["cv"].eq(1).all()
    assert table["n_parameters"].tolist() == [8, 16, 24, 32]


def test_failures_get_a_row_and_a_warning():
    register_variant("unmakeable")(lambda: 1 / 0)
    report, messages = warnings_of(X, Y, ["roclvq", "unmakeable", "glvq"])
    assert report.table["variant"].tolist() == ["glvq", "glvq", "roclvq", "roclvq", "unmakeable"]
    assert "two classes" in report.table["failure"][2]
    assert [("roclvq" in m, "ZeroDivisionError" in m) for m in messages] == [
        (True, False),
        (False, True),
    ]
    with pytest.raises(ValueError, match="Every candidate failed.*NaN"):
        compare(np.where(X > 3, np.nan, X), Y, ["glvq"], **QUICK)


def test_settings_reach_those_that_take_them():
    variants = {
        "piped": make_pipeline(StandardScaler(), GLVQ()),
        "knn": KNeighborsClassifier(15),
        "m": "gmlvq",
    }
    table = compare(X, Y, variants, params={"rank": 1}, **QUICK).table
    sizes = table.groupby("variant")["n_parameters"].apply(lambda column: sorted(column.dropna()))
    assert sizes.to_dict() == {"piped": [12, 24], "m": [16, 28], "knn": []}
    with pytest.raises(ValueError, match="takes the parameter 'standardise'"):
        compare(X, Y, params={"standardise": True})
    with pytest.raises(ValueError, match="got 'glqv'"):
        compare(X, Y, ["glqv"])


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("others", [1, 2])
def test_a_class_smaller_than_the_folds_is_named_once(size, others):
    y = np.array(["rare"] * size + [f"class {k % others}" for k in range(size, 90)])
    report, messages = warnings_of(blobs(90, gap=9)[0], y, ["glvq", "rslvq"], prototype_grid=[1, 5])
    assert len(messages) == 1
    assert "'rare'" in messages[0]
    assert report.table["cv"].notna().all()


def test_warnings_come_back_from_workers_once():
    _, messages = warnings_of(X * [100, 1, 1, 1], Y, ["glvq", "lvq1"], n_jobs=2)
    assert len([message for message in messages if "dominates" in message]) == 1


def test_a_memorising_winner_is_pointed_out():
    _, messages = warnings_of(*blobs(400, 20, gap=0), [KNeighborsClassifier(1)])
    assert any("far above its CV" in message for message in messages)


def test_another_scorer_ranks_by_the_plain_score():
    report, messages = warnings_of(X, Y, ["glvq"], scoring="f1_macro")
    assert (report.rank_by, len(messages)) == ("mv", 1)
    assert report.table["mv_corrected"].isna().all()


@pytest.mark.parametrize("seed", [0, 1])
def test_one_seed_gives_one_result_for_any_n_jobs(seed):
    options = QUICK | {"random_state": seed}
    serial, parallel = (compare(X, Y, ["mrslvq", "lvq3"], n_jobs=n, **options) for n in (1, 2))
    untimed = [report.table.drop(columns="fit_time") for report in (serial, parallel)]
    pd.testing.assert_frame_equal(*untimed, check_exact=True)
    assert np.array_equal(serial.best_estimator.prototypes_, parallel.best_estimator.prototypes_)
    one, two = (mutation_validate(GLVQ(3), X, Y, random_state=seed, n_jobs=n) for n in (1, 2))
    assert np.array_equal(one.mv_draws, two.mv_draws)


def test_search_has_grid_search_habits():
    frame = pd.DataFrame(X, columns=list("abcd"))
    grid = [{"selectkbest__k": [1, 3]}, {"selectkbest__k": [3], "glvq__beta": [-1]}]
    search = clone(MutationSearch(make_pipeline(SelectKBest(), GLVQ()), grid, random_state=0))
    with pytest.warns(UserWarning, match="beta must be"):
        search.fit(frame, Y)
    assert search.best_params_ == {"selectkbest__k": 3}
    results = pd.DataFrame(search.cv_results_)
    assert results["rank_test_score"].tolist() == [2, 1, 3]
    assert (
        search.best_score_
        == mutation_validate(search.best_estimator_, frame, Y, random_state=0).mv_corrected
    )
    assert search.score(frame, Y) == np.mean(search.predict(frame) == Y)
    assert search.feature_names_in_.tolist() == list("abcd")
    assert not hasattr(search, "transform")
    assert not hasattr(search.set_params(refit=False), "predict")


def test_search_nests_in_a_pipeline_and_in_cross_validation():
    search = MutationSearch("glvq", {"prototypes_per_class": [1, 2]}, n_repeats=1, random_state=0)
    scores = cross_val_score(
        make_pipeline(StandardScaler(), search), X, Y, cv=3, scoring="roc_auc_ovr"
    )
    assert scores.min() > 0.9
