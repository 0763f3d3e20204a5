"""Prints docs/reference.md, from the public protos and the gateway's rules of who may call."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import descriptor_pb2 as pb

from riverlog_runtime.rpc.access_rules import EVERY_ROLE, RULES, Rule, Token, role_name

PROTOS = Path(__file__).parent.parent / "protos"
PACKAGE = "riverlog.v1"
INTRODUCTION = """\
# API reference

Every public service and message, in the package `riverlog.v1`. `make generate` writes this page
from [the protos](../protos/riverlog/v1), so edit those. [api.md](api.md) explains how the parts
work together, and [http.md](http.md) how to call them from a browser or with curl.

A method's path is `/riverlog.v1.Service/Method`. In JSON a field is named in camel case (`table_id`
is `tableId`), 64-bit numbers are strings, bytes are base64, and enum values go by name.
"""

Place = tuple[int, ...]
"""The field numbers and indexes that lead from a file's descriptor to one of its parts."""


def callers_of(rule: Rule) -> str:
    if rule.token is Token.IGNORED:
        return "Anybody"
    if rule.token is Token.OPTIONAL and rule.roles == EVERY_ROLE:
        return "Anybody; a token may come with it"
    roles = "any account" if rule.roles == EVERY_ROLE else ", ".join(map(role_name, rule.roles))
    return roles.capitalize() + ("" if rule.keys else "; no API key")


def read_protos() -> list[pb.FileDescriptorProto]:
    sources = sorted(PROTOS.joinpath(*PACKAGE.split(".")).glob("*.proto"))
    with tempfile.NamedTemporaryFile() as output:
        options = [f"-I{PROTOS}", "--include_source_info", f"--descriptor_set_out={output.name}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *sources], check=True)
        files = pb.FileDescriptorSet.FromString(Path(output.name).read_bytes()).file
    return sorted(files, key=lambda file: (not file.service, file.name))


def link(type_name: str) -> str:
    name = type_name.removeprefix(f".{PACKAGE}.")
    return f"[{name}](#{name.replace('.', '').lower()})"


def table(heads: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        lines = [heads, ["---"] * len(heads), *rows]
        cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
        yield "\n".join(f"| {' | '.join(line)} |" for line in cells)


def type_of(field: pb.FieldDescriptorProto, message: pb.DescriptorProto) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return "map of {} to {}".format(*(type_of(part, entry) for part in entry.field))
    scalar = field.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = link(field.type_name) if field.type_name else scalar
    if field.label == field.LABEL_REPEATED:
        return f"list of {name}"
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, one of `{message.oneof_decl[field.oneof_index].name}`"
    return name


class Chapter:
    """One file's paragraphs."""

    def __init__(self, file: pb.FileDescriptorProto) -> None:
        self._file = file
        self._comments = {
            tuple(location.path): location.leading_comments
            for location in file.source_code_info.location
        }

    def paragraphs(self) -> Iterator[str]:
        file = self._file
        yield f"## {Path(file.name).name}"
        yield self.summary()
        for index, service in enumerate(file.service):
            yield from self._service(service, (file.SERVICE_FIELD_NUMBER, index))
        for index, message in enumerate(file.message_type):
            yield from self._message(message, "", (file.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(file.enum_type):
            yield from self._enum(enum, "", (file.ENUM_TYPE_FIELD_NUMBER, index))

    def summary(self) -> str:
        return self._comment((self._file.SYNTAX_FIELD_NUMBER,))

    def _comment(self, place: Place) -> str:
        """On one line, and with no "<" outside code that a browser could take for a tag."""
        text = " ".join(self._comments.get(place, "").split())
        return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text)

    def _service(self, service: pb.ServiceDescriptorProto, place: Place) -> Iterator[str]:
        yield f"### {service.name}"
        yield self._comment(place)
        rows = [
            [
                f"`{method.name}`",
                "stream of " * method.client_streaming + link(method.input_type),
                "stream of " * method.server_streaming + link(method.output_type),
                callers_of(RULES[f"{PACKAGE}.{service.name}.{method.name}"]),
                self._comment((*place, service.METHOD_FIELD_NUMBER, index)),
            ]
            for index, method in enumerate(service.method)
        ]
        yield from table(["Method", "Takes", "Gives", "Who may call", "Does"], rows)

    def _message(self, message: pb.DescriptorProto, outer: str, place: Place) -> Iterator[str]:
        name = outer + message.name
        yield f"### {name}"
        yield self._comment(place) or ("" if message.field else "It has no fields.")
        rows = [
            [
                f"`{field.name}`",
                type_of(field, message),
                self._comment((*place, message.FIELD_FIELD_NUMBER, index)),
            ]
            for index, field in enumerate(message.field)
        ]
        yield from table(["Field", "Type", "Meaning"], rows)
        for index, inner in enumerate(message.nested_type):
            if not inner.options.map_entry:
                inside = (*place, message.NESTED_TYPE_FIELD_NUMBER, index)
                yield from self._message(inner, f"{name}.", inside)
        for index, enum in enumerate(message.enum_type):
            yield from self._enum(enum, f"{name}.", (*place, message.ENUM_TYPE_FIELD_NUMBER, index))

    def _enum(self, enum: pb.EnumDescriptorProto, outer: str, place: Place) -> Iterator[str]:
        yield f"### {outer}{enum.name}"
        yield self._comment(place)
        rows = [
            [
                f"`{value.name}`",
                str(value.number),
                self._comment((*place, enum.VALUE_FIELD_NUMBER, index)),
            ]
            for index, value in enumerate(enum.value)
        ]
        yield from table(["Value", "Number", "Meaning"], rows)


def page() -> str:
    files = read_protos()
    contents = [
        [
            link(Path(file.name).name),
            ", ".join(link(service.name) for service in file.service),
            Chapter(file).summary(),
        ]
        for file in files
    ]
    paragraphs = [INTRODUCTION.strip(), *table(["File", "Services", "Holds"], contents)]
    paragraphs += [paragraph for file in files for paragraph in Chapter(file).paragraphs()]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
