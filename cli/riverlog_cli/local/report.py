"""The state of a whole local stack, in the form that `riverlog status --json` prints."""

from typing import Any

from riverlog_cli.local.data_dir import DataFolder, StackRecord


def report_on(folder: DataFolder) -> dict[str, Any]:
    before = folder.running_stack()
    if before is None:
        return no_stack_report()
    from riverlog_cli.local.readiness import is_ready

    answers = {name: is_ready(before, name) for name in before.pids}
    # An answer counts only for the process that was running both before and after the question.
    after = folder.running_stack() or before
    ready = {name: answers.get(name) and before.pids[name] == p for name, p in after.pids.items()}
    return _report(after, ready)


def no_stack_report() -> dict[str, Any]:
    return _report(None, {})


def _report(record: StackRecord | None, ready: dict[str, bool | None]) -> dict[str, Any]:
    pids = record.pids if record else {}
    report: dict[str, Any] = {
        "ready": record is not None and record.started and all(ready.values()),
        "http_url": record and record.http_url,
        "grpc_address": record and record.grpc_address,
        "nats_url": record and record.nats_url,
        "postgres_dsn": record and record.postgres_dsn,
        "processes": [
            {
                "name": name,
                "pid": pid,
                "ready": bool(ready[name]),
                "metrics_url": record and record.metrics_url(name),
            }
            for name, pid in pids.items()
        ],
    }
    if record and record.other_http_addresses:
        report["gateways"] = [
            {
                "name": name,
                "http_url": record.http_url_of(name),
                "grpc_address": record.addresses[name],
            }
            for name in record.replicas_of("gateway")
        ]
    return report
