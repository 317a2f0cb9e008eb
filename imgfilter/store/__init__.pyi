from .records import RECORDS as RECORDS
from .records import read_records as read_records
from .run import Run as Run
from .run import Task as Task
