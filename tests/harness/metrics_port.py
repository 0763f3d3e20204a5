"""A stack's metrics ports, as Prometheus and a kubelet see them."""

import http.client

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from tests.harness.stack import Stack

PROCESSES = ("table", "wallet", "lobby", "tournament", "audit", "gateway")


def get(
    address: str, path: str, method: str = "GET", timeout_s: float = 30
) -> tuple[int | None, str]:
    """The status and the body, or None and "" if nothing answers."""
    connection = http.client.HTTPConnection(address, timeout=timeout_s)
    try:
        connection.request(method, path)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
    except OSError:
        return None, ""
    finally:
        connection.close()


def port_of(stack: Stack, process: str) -> str:
    return stack.settings(process)["RIVERLOG_METRICS_ADDRESS"]


def probe(stack: Stack, process: str, path: str) -> int | None:
    return get(port_of(stack, process), path)[0]


def samples(stack: Stack, process: str) -> list[Sample]:
    _, text = get(port_of(stack, process), "/metrics")
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def total(stack: Stack, process: str, name: str, **labels: str) -> float:
    matching = (s for s in samples(stack, process) if labels.items() <= s.labels.items())
    return sum(sample.value for sample in matching if sample.name == name)
