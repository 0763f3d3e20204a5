/** What `#websocket` is outside Node. Node 20 has no WebSocket of its own, and gets `ws`. */
export const WebSocket = globalThis.WebSocket;
