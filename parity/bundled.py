"""Where the R references and the fixtures are: inside the package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "fixtures").is_dir() else _PACKAGE.parent

FIXTURES = _ROOT / "fixtures"
R_SCRIPTS = _ROOT / "r_scripts"
