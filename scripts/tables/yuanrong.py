"""Writes tables/yuanrong.json. python scripts/tables/yuanrong.py CHECKOUT"""

import sys
from pathlib import Path

from rows import write
from source import definition, from_dataclass

checkout = Path(sys.argv[1])
classes = ("InvokeOptions", "FunctionGroupOptions", "ResourceGroupOptions")
tables = {name: from_dataclass(definition(checkout / "api/python/yr/config.py", name)) for name in classes}
write("yuanrong", {"openYuanrong": (checkout / "VERSION").read_text().strip()}, tables)
