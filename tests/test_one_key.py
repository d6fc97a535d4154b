"""A key names one model, with one score and one set of answers, in every command."""

import core


def test_tfidf_has_one_score_in_the_ladder_and_the_curves():
    report = core.report("trec")
    final = {point.embedding: point.score for point in report.curves if point.fraction == 1}
    assert (round(final["tfidf"], 1), round(final["tfidf-split"], 1)) == (90.2, 89.0)
    assert all(final[rung.embedding] == rung.score for rung in report.ladder if rung.embedding in final)
    assert len(set(report.contenders.values())) == len(report.contenders)
