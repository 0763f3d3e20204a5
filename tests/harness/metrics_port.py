"""A stack's metrics ports, as Prometheus and a kubelet see them."""

import http.client

from prometheus_client.parser import text_string_to_metric_families

PROCESSES = ("table", "wallet", "lobby", "audit", "gateway")


def get(address, path, method="GET", timeout_s=30):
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


def port_of(stack, process):
    return stack.settings(process)["RIVERLOG_METRICS_ADDRESS"]


def probe(stack, process, path):
    return get(port_of(stack, process), path)[0]


def samples(stack, process):
    _, text = get(port_of(stack, process), "/metrics")
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def total(stack, process, name, **labels):
    matching = (s for s in samples(stack, process) if labels.items() <= s.labels.items())
    return sum(sample.value for sample in matching if sample.name == name)
