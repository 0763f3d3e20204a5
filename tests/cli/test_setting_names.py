import pytest

from riverlog_cli.deployment.setting_names import suggestion_for, unknown_names


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("RIVERLOG_PLAYMONEY", "PLAY_MONEY"),
        ("riverlog_tls_cafile", "TLS_CA_FILE"),
        ("RIVERLOG_TRUSTED_PROXY", "TRUSTED_PROXIES"),
        ("RIVERLOG_WALLET_POSTGRES_PASWORD", "WALLET_POSTGRES_PASSWORD"),
    ],
)
def test_a_misspelt_name_gets_the_right_one(name, meant):
    assert unknown_names({name: "1"}) == [name.upper()]
    assert suggestion_for(name.upper()) == f" Is RIVERLOG_{meant} meant?"


def test_a_name_like_no_other_gets_no_guess():
    assert suggestion_for("RIVERLOG_ZZZ") == ""


def test_any_services_setting_an_empty_name_and_another_programs_are_no_typos():
    names = ["RIVERLOG_PLAY_MONEY", "riverlog_max_streams", "RIVERLOG_TOKEN", "PLAYMONEY"]
    assert unknown_names(dict.fromkeys(names, "1") | {"RIVERLOG_PLAYMONEY": ""}) == []


@pytest.mark.parametrize("service", ["RIVERLOG", "RIVERLOG_GATEWAY_GRPC"])
def test_what_kubernetes_sets_for_a_service_is_no_typo(service):
    links = {
        "SERVICE_HOST": "192.0.2.1",
        "SERVICE_PORT": "9000",
        "SERVICE_PORT_GRPC": "9000",
        "PORT": "tcp://192.0.2.1:9000",
        "PORT_9000_TCP": "tcp://192.0.2.1:9000",
        "PORT_9000_TCP_PROTO": "tcp",
        "PORT_9000_TCP_PORT": "9000",
        "PORT_9000_TCP_ADDR": "192.0.2.1",
    }
    assert unknown_names({f"{service}_{name}": value for name, value in links.items()}) == []


def test_a_port_that_a_person_set_is_not_taken_for_one_of_those():
    assert unknown_names({"RIVERLOG_HTTP_PORT": "8080"}) == ["RIVERLOG_HTTP_PORT"]
