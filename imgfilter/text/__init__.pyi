from .article import ParsedArticle as ParsedArticle
from .article import clean as clean
from .query import Query as Query
