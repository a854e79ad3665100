"""DigiFit's verbs, for scripts, operators and the command line alike. See docs/api.md.

Call `digifit_addon.register()` first, unless the add-on is enabled. Lengths are in metres.
Input that cannot be used raises DigiFitError, and then nothing has changed.
"""

from ..errors import DigiFitError as DigiFitError
from ..progress import Progress as Progress
from ..progress import Steps as Steps
from ..progress import drain as drain
from ..store.records import stored as stored
from .assets import *
from .avatars import *
from .baking import *
from .borrowing import *
from .browsing import *
from .checking import *
from .exporting import *
from .files import *
from .hairs import *
from .mending import *
from .packaging import *
from .refits import *
from .wardrobe import *
from .wearing import *
