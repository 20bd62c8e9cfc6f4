"""The parts of `CategoryRanker`: terms, one network per category, training and evaluation."""

from pgm_pages.ranking.evaluation import RankingReport, evaluate_ranking

__all__ = ["RankingReport", "evaluate_ranking"]
