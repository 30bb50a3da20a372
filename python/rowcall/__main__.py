"""`python -m rowcall` is the program itself."""

import os
import sys

from ._program import find

os.execv(find(), ["rowcall", *sys.argv[1:]])
