/**
 * The client for Riverlog's public API. All that this file exports is promised to keep working.
 *
 * `calls/` holds the session and makes HTTP calls under it, `play/` keeps the one WebSocket,
 * `table/` follows one table on it, and `fairness/` keeps notes on hands and checks their proofs.
 */

export type { Player } from "./calls/session.js";
export { Client, type ClientOptions, type ClientState } from "./client.js";
export type { Verdict } from "./fairness/verdict.js";
export { Reason } from "./gen/riverlog/v1/errors_pb.js";
export { ActionKind, Game } from "./gen/riverlog/v1/game_pb.js";
export { Choice } from "./gen/riverlog/v1/table_pb.js";
export { EntryStatus, TournamentStatus } from "./gen/riverlog/v1/tournament_pb.js";
export { Refusal } from "./refusal.js";
export { newCommandId } from "./retry.js";
export type { ClientStorage } from "./shelf.js";
export type { SentSeed } from "./table/seeds.js";
export type { TableState } from "./table/state.js";
export type { Table } from "./table/table.js";
export type { Tournaments } from "./tournaments.js";
