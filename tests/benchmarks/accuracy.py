"""The default page classifier beside its peers: `python -m tests.benchmarks.accuracy [NAME ...]`.

Name tasks, sections or both to run only those. Run with OMP_NUM_THREADS=1.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from pgm_pages import PageClassifier
from pgm_pages.errors import PgmPagesWarning
from pgm_pages.sequence.evaluation import Evaluation
from pgm_pages.sequence.labelling import classify
from tests.benchmarks import ablations, tasks
from tests.benchmarks.peers import ALL_FEATURES, WORDS, Crf, Logistic
from tests.benchmarks.tasks import garbled, magazine, task, with_interval
from tests.corpora import DATA

DEFAULT = "PageClassifier()"
MODELS = {
    "isolated Naive Bayes": lambda _: PageClassifier.classic(grammar="none"),
    "classic()": lambda _: PageClassifier.classic(),
    "logistic regression, words": lambda measures: Logistic(WORDS, measures),
    "logistic regression, our features": lambda measures: Logistic(ALL_FEATURES, measures),
    "CRFsuite, words": lambda measures: Crf(WORDS, measures),
    "CRFsuite, our features": lambda measures: Crf(ALL_FEATURES, measures),
    DEFAULT: lambda measures: PageClassifier(measures=measures),
}


class Benchmark:
    """Each section gives a column of figures for a task, or nothing if it does not apply."""

    SECTIONS = ("accuracy", "macro_f1", "details", "noise", "unlabelled", "ablation", "cost")

    def __init__(self, cache, runs):
        self.cache, self.runs = cache, runs

    def accuracy(self, task):
        return {name: with_interval(task.accuracies(self.outcome(task, name))) for name in MODELS}

    def macro_f1(self, task):
        return {name: f"{task.macro_f1(self.outcome(task, name)):.3f}" for name in MODELS}

    def details(self, task):
        outcome = self.outcome(task, DEFAULT)
        evaluation = Evaluation(outcome.reset_index(drop=True))
        column = {
            "accuracy, by pages": f"{100 * task.correct(outcome).mean():.2f}",
            "accuracy, as scored": f"{task.accuracies(outcome)[0]:.2f}",
            "calibration error": f"{evaluation.calibration_error:.3f}",
            "errors in the least certain 10%": f"{evaluation.errors_found:.0%}",
        }
        if task.name == "magazine":
            model = PageClassifier().fit(magazine("train"))
            column["accuracy on the extra issues"] = f"{100 * model.score(magazine('extra')):.2f}"
        return column

    def noise(self, task):
        def run(train, test):
            return task.outcome(test, PageClassifier().fit(train).classify(garbled(test)))

        if "text" not in task.split(0)[0]:
            return {}
        return {"5% of characters replaced": self.change(task, self.remembered(task, "noise", run))}

    def unlabelled(self, task):
        def effect(em, *more):
            def run(train, test):
                model = PageClassifier(em=em).fit(pd.concat([train, *more]))
                return task.outcome(test, model.classify(test))

            return self.change(task, self.remembered(task, f"em={em}, {len(more)} more", run))

        if task.name not in ("magazine", "half-labels"):
            return {}
        extra = magazine("extra").assign(label=None)
        return {
            "em=False": effect(False),
            "extra issues": effect("auto", extra),
            "extra issues, em=True": effect(True, extra),
        }

    def ablation(self, task):
        def run(train, test):
            return pd.concat(
                task.outcome(test, classify(model, test)).assign(ablation=name)
                for name, model in ablations.variants(MODELS[DEFAULT](task.measures), train)
            )

        if task.name == "half-labels":
            return {}
        outcomes = self.remembered(task, "ablations", run)
        whole = outcomes[outcomes["ablation"] == ablations.WHOLE]
        column = {}
        for name, outcome in outcomes.groupby("ablation", sort=False):
            # In a fold where the ablation changes nothing, the variant is the whole model.
            outcome = pd.concat([outcome, whole.drop(outcome.index)], ignore_index=True)
            accuracy = task.accuracies(outcome)
            figure = with_interval(accuracy - task.accuracies(whole), "+.1f")
            figure = f"{accuracy[0]:.1f}" if name == ablations.WHOLE else figure
            column[name] = f"{figure} / {Evaluation(outcome).calibration_error:.3f}"
        return column

    def cost(self, task):
        if task.name == "hathi-genre":
            # A forked server's child does not inherit this process's peak.
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
                peak = pool.submit(peak_bytes, task.name).result()
            return {"peak memory of a fit": f"{peak / 1e9:.2f} GB"}
        if task.name != "tcp-books":
            return {}
        PageClassifier().fit(magazine("train"))  # Loads the compiled kernels.
        train, start = task.split(0)[0], time.process_time()
        PageClassifier().fit(train)
        ours = time.process_time() - start
        crf = Crf(ALL_FEATURES, None).fit(train)
        return {
            "our whole fit, CPU time": f"{ours:.1f} s",
            f"CRFsuite's {crf.iterations} iterations alone": f"{crf.training_seconds:.1f} s",
        }

    def outcome(self, task, name):
        def run(train, test):
            return task.outcome(test, MODELS[name](task.measures).fit(train).classify(test))

        return self.remembered(task, name, run)

    def change(self, task, outcome):
        accuracy = task.accuracies(outcome)
        difference = accuracy - task.accuracies(self.outcome(task, DEFAULT))
        return f"{accuracy[0]:.1f}: {with_interval(difference, '+.1f')}"

    def remembered(self, task, name, run):
        """The outcomes of all the task's runs, each computed once."""
        parts = []
        for number in range(task.runs)[: self.runs]:
            path = self.cache / f"{task.name} {number} {name}.parquet"
            if not path.exists():
                print(time.strftime("%X"), path.stem, file=sys.stderr)
                run(*task.split(number)).to_parquet(path)
            parts.append(pd.read_parquet(path))
        return pd.concat(parts)


def peak_bytes(name):
    """Of a process that loads the corpus and fits its first training set."""
    PageClassifier(measures=task(name).measures).fit(task(name).split(0)[0])
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def print_table(title, columns):
    table = pd.DataFrame({name: column for name, column in columns.items() if column}).fillna("")
    if not table.empty:
        rows = [[title, *table.columns], ["---"] + ["--:"] * table.shape[1], *table.itertuples()]
        print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n", flush=True)


def main():
    known = [*tasks.NAMES, *Benchmark.SECTIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--runs", type=int, help="use only the first seeds or folds")
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished runs for reuse")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(known)}")
    if not DATA.is_dir():
        sys.exit(f"skipped: the corpora are not at {DATA}; set PGM_PAGES_DATA to their folder")

    def chosen(names):
        return [name for name in names if name in options.names] or names

    warnings.simplefilter("ignore", PgmPagesWarning)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.cache or Path(scratch), options.runs)
        benchmark.cache.mkdir(parents=True, exist_ok=True)
        for section in chosen(Benchmark.SECTIONS):
            column = getattr(benchmark, section)
            print_table(section, {name: column(task(name)) for name in chosen(tasks.NAMES)})


if __name__ == "__main__":
    main()
