import type { Player } from "@riverlog/client";
import { Role } from "@riverlog/client/v1/account_pb";

export const isAuditor = (player?: Player) => player?.role === Role.AUDITOR;
export const isOperator = (player?: Player) => player?.role === Role.OPERATOR;

/** Staff neither sit nor get play money. */
export const isStaff = (player?: Player) => player !== undefined && player.role !== Role.PLAYER;

/** They can see no table or hand, and so have no connection either. */
export const hasConsoleOnly = (player: Player) =>
  player.role === Role.CASHIER || player.needsSecondFactor;
