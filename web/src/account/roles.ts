import type { Player } from "@riverlog/client";
import { Role } from "@riverlog/client/v1/account_pb";

export const isAuditor = (player?: Player) => player?.role === Role.AUDITOR;

/** Staff neither sit nor get play money. */
export const isStaff = (player?: Player) => isAuditor(player) || player?.role === Role.OPERATOR;
