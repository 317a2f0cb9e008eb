from .assembly import split_page as split_page
from .parts import Method as Method
from .parts import Section as Section
from .parts import SemanticBlock as SemanticBlock
from .parts import SubPage as SubPage
from .site import site_files as site_files
