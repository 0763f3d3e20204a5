"""One module for each command, named as the command is.

A new command is a module here with a function of the same name, listed in `main._COMMANDS`. A
group of commands is a package with a Typer `app`, whose `__init__.py` lists its commands.
"""
