"""`riverlog` with its cycle collector off. Who connects to its census port learns what is alive."""

import gc
import json
import os
import socket
import threading
from collections import Counter

from riverlog_cli.main import main


def answer(listener):
    while True:
        with listener.accept()[0] as asker:
            kinds = Counter(map(type, gc.get_objects()))
            named = {f"{kind.__module__}.{kind.__name__}": count for kind, count in kinds.items()}
            asker.sendall(json.dumps(named).encode())


if __name__ == "__main__":
    gc.disable()
    listener = socket.create_server(("127.0.0.1", int(os.environ.pop("RIVERLOG_CENSUS_PORT"))))
    threading.Thread(target=answer, args=[listener], daemon=True).start()
    main()
