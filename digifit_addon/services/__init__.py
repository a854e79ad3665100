"""What the panel and the command line need beyond the documented verbs. It changes freely."""

from ..geometry.mesh import Array as Array
from .avatars import *
from .library import *
from .offers import *
from .painting import *
from .picking import *
from .queries import *
from .workers import *
