"""The gateway's HTTP port: Connect, gRPC-Web, `Play` on a WebSocket, and the web client.

`port` runs the server, within the bounds of `connections`. `routes` checks `origins`, and hands a
request to `calls`, `guest_key` or `pages`. One that asks to upgrade goes to `play_socket`, which is
a `websocket`. `json_form` and `errors` translate.
"""
