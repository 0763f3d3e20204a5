"""Messages to and from protobuf's JSON. A refusal names the field, and never quotes its value.

Unknown fields and enum names are refused: a misspelt amount must not turn into a zero.
"""

import json
from typing import Any, cast

import msgspec
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_runtime.rpc.methods import M, check_size

_MAX_NAME_SHOWN = 64
_EXPECTED = {
    FieldDescriptor.TYPE_BOOL: "true or false",
    FieldDescriptor.TYPE_STRING: "a string",
    FieldDescriptor.TYPE_BYTES: "a string of base64",
}


def to_json(kind: type[Message], response: Message | bytes) -> bytes:
    message = kind.FromString(response) if isinstance(response, bytes) else response
    return msgspec.json.encode(json_format.MessageToDict(message))


def from_json(kind: type[M], data: bytes, max_bytes: int) -> M:
    check_size(data, max_bytes)
    if data.lstrip().startswith(b"{"):
        try:
            return json_format.Parse(data, kind())
        except (json_format.ParseError, ValueError):
            pass
    raise _explain(cast(Descriptor, kind.DESCRIPTOR), data)


def _explain(descriptor: Descriptor, data: bytes) -> Refusal:
    try:
        value = json.loads(data.decode())
    except json.JSONDecodeError as fault:
        return _malformed(f"The text is not JSON, at line {fault.lineno}, column {fault.colno}.")
    except (ValueError, RecursionError):
        return _malformed("The text is not UTF-8, or is JSON too deep or with too long a number.")
    return _find_fault(descriptor, value, "")


def _find_fault(descriptor: Descriptor, value: Any, path: str) -> Refusal:
    """Try the fields one by one, and go down into the first that does not parse."""
    if not isinstance(value, dict):
        return _malformed(f"A {descriptor.full_name} must be a JSON object.", path)
    fields = {name: each for each in descriptor.fields for name in (each.name, each.json_name)}
    for name, given in value.items():
        field = fields.get(name)
        if field is None:
            shown = json.dumps(name[:_MAX_NAME_SHOWN])
            return _malformed(f"A {descriptor.full_name} has no field {shown}.", path)
        if _parses(descriptor, {name: given}):
            continue
        inner = f"{path}.{field.name}".lstrip(".")
        if field.message_type is not None and not field.is_repeated:
            return _find_fault(field.message_type, given, inner)
        return _malformed(f"The field {inner} must be {_expected(field)}.", inner)
    message = f"A {descriptor.full_name} has a field twice, or two that exclude each other."
    return _malformed(message, path)


def _parses(descriptor: Descriptor, value: dict[str, Any]) -> bool:
    try:
        json_format.Parse(json.dumps(value), message_factory.GetMessageClass(descriptor)())
    except (json_format.ParseError, ValueError, RecursionError):
        return False
    return True


def _expected(field: FieldDescriptor) -> str:
    if field.enum_type is not None:
        one = f"one of {', '.join(value.name for value in field.enum_type.values)}"
    elif field.message_type is not None:
        one = f"a {field.message_type.full_name}"
    else:
        one = _EXPECTED.get(field.type, "a whole number in its range")
    return f"a list, each item {one}" if field.is_repeated else one


def _malformed(message: str, field: str = "") -> Refusal:
    return Refusal(errors_pb2.REASON_MALFORMED_MESSAGE, message, field=field)
