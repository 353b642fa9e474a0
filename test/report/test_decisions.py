from datetime import datetime, timezone

import pytest

from insulator_inspect.inspection.decisions import DecisionError, Review


def seen(review, asset, *names):
    review.refresh()
    string = review.strings[asset]
    return (string.state, *(string.properties.get(name) for name in names))


def test_decisions_are_stored_with_their_time(line, review):
    review.confirm("gap")
    review.regrade("gap", "critical")
    review.comment("gap", " Two discs down ")
    state, severity, comment, time = seen(Review(line.store), "gap", "severity", "comment", "review_time")
    assert (state, severity, comment) == ("confirmed", "critical", "Two discs down")
    assert datetime.strptime(time, "%Y-%m-%dT%H:%M:%S%z") <= datetime.now(timezone.utc)


def test_undo_steps_back_to_the_untouched_finding_and_keeps_the_log(review):
    untouched = review.strings["gap"].feature
    confirmed, rejected = review.confirm("gap"), review.reject("gap")
    assert seen(review, "gap", "condition") == ("rejected", "healthy")
    review.undo(rejected)
    assert seen(review, "gap", "condition") == ("confirmed", "flagged")
    review.undo(confirmed)
    assert review.strings["gap"].feature == untouched
    assert [bool(decision.undone_time) for decision in review.strings["gap"].history] == [True, True]


def test_undoing_an_overruled_decision_changes_nothing(review):
    review.confirm("gap")
    overruled = review.confirm("gap")
    review.reject("gap")
    review.undo(overruled)
    assert seen(review, "gap") == ("rejected",)


def test_a_missed_defect_makes_a_finding_graded_by_the_rule(review):
    review.add_defect("sound", "missing_disc", [0, 200, 220, 250])
    assert seen(review, "sound", "defects", "severity") == ("confirmed", ["missing_disc"], "high")
    assert review.strings["sound"].marks == [{"label": "missing_disc", "score": None, "box": [100, 200, 220, 250]}]


def test_a_box_places_a_defect_that_had_none_instead_of_counting_it_twice(review):
    review.add_defect("sound", "broken")
    review.add_defect("sound", "broken", [120, 200, 220, 250])
    assert seen(review, "sound", "defect_counts") == ("confirmed", {"broken": 1})


def test_a_defect_is_renamed_by_adding_and_removing(review):
    review.add_defect("gap", "flashover")
    review.remove_defect("gap", 0)
    assert seen(review, "gap", "defects", "severity") == ("confirmed", ["flashover"], "low")
    review.remove_defect("gap", 0)
    assert seen(review, "gap") == ("rejected",)


@pytest.mark.parametrize("later", [{}, {"status": "retracted"}])
def test_a_confirmed_finding_keeps_its_defect_and_picture_when_a_later_model_misses_it(line, review, later):
    evidence = review.strings["gap"].properties["evidence"]
    review.confirm("gap")
    line.string("gap", **later)
    assert seen(review, "gap", "defects", "evidence") == ("confirmed", ["missing_disc"], evidence)


def test_a_rejection_holds_for_the_same_defect_but_hides_no_new_kind(line, review):
    review.reject("chip")
    line.string("chip", "broken")
    assert seen(review, "chip") == ("rejected",)
    line.string("chip", "broken", "missing_disc")
    assert seen(review, "chip", "condition") == ("unreviewed", "flagged")


def test_a_new_kind_on_a_confirmed_string_is_named(line, review):
    review.confirm("chip")
    line.string("chip", "broken", "missing_disc")
    assert seen(review, "chip", "defects", "new_defects") == ("confirmed", ["broken"], ["missing_disc"])


def test_a_low_grade_does_not_mask_a_worse_defect_found_later(line, review):
    review.regrade("chip", "low")
    line.string("chip", "broken")
    assert seen(review, "chip", "severity") == ("unreviewed", "low")
    line.string("chip", "broken", "missing_disc")
    assert seen(review, "chip", "severity") == ("unreviewed", "high")


def test_a_merge_keeps_both_strings_decisions_until_the_reviewer_decides_again(line, review):
    review.confirm("gap")
    review.comment("gap", "north side")
    review.reject("chip")
    review.comment("chip", "glare")
    line.string("gap", "missing_disc", status="merged", merged_into="chip")
    assert seen(review, "chip", "defects", "comment") == ("confirmed", ["missing_disc"], "north side / glare")
    assert "gap" not in review.strings
    review.reject("chip")
    assert seen(review, "chip") == ("rejected",)


def test_two_reviewers_see_each_others_decisions(line, review):
    other = Review(line.store)
    decision = review.reject("gap")
    assert seen(other, "gap") == ("rejected",)
    other.undo(decision)
    assert seen(review, "gap") == ("unreviewed",)


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("confirm", ["sound"], "add a defect first"),
        ("confirm", ["nothing"], "not in this inspection"),
        ("regrade", ["gap", "dire"], "one of low"),
        ("regrade", ["sound", "low"], "only a string with a defect"),
        ("comment", ["gap", "x" * 2001], "2000 characters"),
        ("add_defect", ["gap", "rust"], "one of missing_disc"),
        ("add_defect", ["gap", "broken", [0, 0, 50, 50]], "on the string's picture"),
        ("add_defect", ["gap", "broken", [float("nan"), 150, 200, 200]], "on the string's picture"),
        ("remove_defect", ["gap", 1], "no defect number 1"),
        ("undo", [1], "no decision 1"),
    ],
)
def test_a_decision_that_makes_no_sense_is_refused_and_not_stored(review, method, arguments, cause):
    with pytest.raises(DecisionError, match=cause):
        getattr(review, method)(*arguments)
    assert not any(string.history for string in review.strings.values())


@pytest.mark.parametrize("regraded", [False, True])
def test_a_confirmation_does_not_mask_a_worse_defect_found_later(line, review, regraded):
    review.confirm("lost")
    if regraded:
        review.regrade("lost", "low")
    line.string("lost", "flashover", *["missing_disc"] * 3)
    assert seen(review, "lost", "severity") == ("confirmed", "critical")
    review.regrade("lost", "medium")
    assert seen(review, "lost", "severity") == ("confirmed", "medium")


def test_confirming_again_takes_a_new_kind_in_and_removing_dismisses_it(line, review):
    review.confirm("chip")
    line.string("chip", "broken", "missing_disc")
    review.refresh()
    again = review.confirm("chip")
    facts = "defects", "new_defects", "severity"
    assert seen(review, "chip", *facts) == ("confirmed", ["broken", "missing_disc"], None, "high")
    review.undo(again)
    review.remove_defect("chip", 1)
    assert seen(review, "chip", *facts) == ("confirmed", ["broken"], None, "medium")


def test_two_confirmed_strings_that_are_one_keep_the_higher_severity(line, review):
    review.confirm("gap")
    review.confirm("lost")
    line.string("gap", "missing_disc", status="merged", merged_into="lost")
    assert seen(review, "lost", "severity", "new_defects") == ("confirmed", "high", ["missing_disc"])
