from .article import Article as Article
from .article import clean as clean
from .links import Link as Link
from .query import Match as Match
from .query import Query as Query
