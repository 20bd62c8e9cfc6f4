from . import datasets as datasets
from . import sources as sources
from . import views as views
from .errors import ImpossibleEvidenceError as ImpossibleEvidenceError
from .errors import InputError as InputError
from .errors import ModelFileError as ModelFileError
from .errors import NotFittedError as NotFittedError
from .errors import OutputError as OutputError
from .errors import PgmPagesError as PgmPagesError
from .errors import PgmPagesWarning as PgmPagesWarning
from .errors import SettingError as SettingError
from .features.pages import printed_pages as printed_pages
from .formats import read_pages as read_pages
from .formats.catalogues.annif import read_vocabulary as read_vocabulary
from .formats.catalogues.records import read_records as read_records
from .grammar import END as END
from .grammar import START as START
from .grammar.edges import read_grammar as read_grammar
from .models import load as load
from .ranking.ranker import CategoryRanker as CategoryRanker
from .sequence.classifier import PageClassifier as PageClassifier
from .sequence.evaluation import cross_validate as cross_validate
from .sequence.evaluation import evaluate as evaluate

__version__: str
