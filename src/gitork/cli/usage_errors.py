"""Click's complaints about a command line, in words that the catalogue has."""

import re

import click

from gitork.errors import OrkError
from gitork.translation import tr


def reworded(error: click.UsageError) -> OrkError:
    command = error.ctx.command_path if error.ctx else "git ork"
    return OrkError(_problem(error), tr("`{command} -h` shows how to use it", command=command))


def _problem(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption):
        return tr("there is no option {name}", name=error.option_name)
    if isinstance(error, click.BadOptionUsage):
        return tr("{name} lacks its value, or takes none", name=error.option_name)
    if not (isinstance(error, click.BadParameter) and error.param):
        return tr("a command or an argument is missing, unknown or one too many")
    param = error.param
    name = param.opts[-1] if isinstance(param, click.Option) else param.human_readable_name
    if isinstance(error, click.MissingParameter):
        return tr("{name} is required", name=name)
    if isinstance(param.type, click.Choice):
        choices = ", ".join(map(str, param.type.choices))
        return tr("{name} must be one of {choices}", name=name, choices=choices)
    if isinstance(param.type, click.Path) and (quoted := re.search(r"['\"].*['\"]", error.message)):
        if param.type.file_okay:
            return tr("{path} is missing, or is no file that can be used", path=quoted[0])
        return tr("{path} is missing, or is no folder that can be used", path=quoted[0])
    return tr("{name} has a value that cannot be used", name=name)
