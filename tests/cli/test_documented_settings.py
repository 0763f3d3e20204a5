import re
from pathlib import Path

from riverlog_cli.deployment.setting_names import known_settings
from riverlog_cli.services import SERVICES

PAGE = (Path(__file__).parents[2] / "docs" / "running.md").read_text("utf-8")
ROWS = re.findall(r"^\| `([A-Z_]+)` \| ([a-z, `]+) \| (.*?) \|", PAGE, re.MULTILINE)


def test_the_table_names_exactly_the_settings_of_each_service():
    for name, service in SERVICES.items():
        documented = {row[0] for row in ROWS if {name, "all"} & set(row[1].split(", "))}
        assert documented == set(service.settings), name


def test_the_table_gives_the_real_defaults():
    defaults = {setting: default for setting, _, default in ROWS}
    for service in SERVICES.values():
        for setting, field in service.settings.items():
            if field.is_required():
                assert defaults[setting] == "required", setting
            elif isinstance(field.default, int | float):
                assert defaults[setting] == f"`{str(field.default).lower()}`", setting


def test_up_knows_exactly_the_documented_settings():
    assert known_settings() == set(re.findall(r"^\| `([A-Z_]+)` \|", PAGE, re.MULTILINE))
