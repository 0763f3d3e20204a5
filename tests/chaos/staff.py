"""A cluster's staff accounts, made as `riverlog up` makes them."""

import grpc

from riverlog.internal.v1 import directory_pb2, directory_pb2_grpc
from riverlog.v1.account_pb2 import Role
from riverlog_cli.local.readiness import CHANNEL_OPTIONS


async def create_staff(cluster, role):
    """The account is named as its role is. Returns its password."""
    password = cluster.secrets[f"{role}_password"]
    request = directory_pb2.CreateStaffRequest(
        name=role, password=password, role=Role.Value(f"ROLE_{role.upper()}")
    )
    token = cluster.secrets["RIVERLOG_SERVICE_TOKEN"]
    metadata = (("riverlog-token", token), ("riverlog-service", "up"))
    async with grpc.aio.insecure_channel(
        cluster.proxies["lobby"].address, CHANNEL_OPTIONS
    ) as lobby:
        create = directory_pb2_grpc.DirectoryServiceStub(lobby).CreateStaff
        await create(request, metadata=metadata, wait_for_ready=True, timeout=60)
    return password
