"""The gateway's HTTP port: Connect, gRPC-Web, `Play` on a WebSocket, and the web client.

`port` runs the server, within the bounds of `connections`. `routes` checks `origins`, and hands a
request to `calls`, `play_socket`, `guest_key` or `pages`. `json_form` and `errors` translate.
"""
