/** Refusals in the user's language, by reason and limit. A new reason fails the type check here. */

import { Reason } from "@riverlog/client/v1/errors_pb";
import { isStaff } from "../account/roles";
import { asRefusal, player } from "../client";
import { route } from "../route";
import { type Language, language, whole } from "./language";

type Sentence = Record<Language, string>;

const BY_REASON: Record<Reason, Sentence> = {
  [Reason.UNSPECIFIED]: { en: "Something went wrong.", vi: "Đã có lỗi xảy ra." },
  [Reason.INVALID_FIELD]: {
    en: "That is not allowed here. Please check what you typed.",
    vi: "Thông tin không hợp lệ. Vui lòng kiểm tra lại.",
  },
  [Reason.MALFORMED_MESSAGE]: {
    en: "The server could not read the request. Reload the page.",
    vi: "Máy chủ không đọc được yêu cầu. Hãy tải lại trang.",
  },
  [Reason.MESSAGE_TOO_LARGE]: {
    en: "The request is larger than {limit} bytes.",
    vi: "Yêu cầu lớn hơn {limit} byte.",
  },
  [Reason.RATE_LIMITED]: {
    en: "Too fast. Try again {wait}.",
    vi: "Bạn thao tác quá nhanh. Hãy thử lại {wait}.",
  },
  [Reason.UNAVAILABLE]: {
    en: "The card room cannot be reached. Try again in a moment.",
    vi: "Không kết nối được với máy chủ. Hãy thử lại sau giây lát.",
  },
  [Reason.INTERNAL]: { en: "Something went wrong on our side.", vi: "Hệ thống gặp lỗi." },
  [Reason.ID_REUSED]: {
    en: "That request was already used. Please try again.",
    vi: "Yêu cầu này đã được dùng. Vui lòng thử lại.",
  },
  [Reason.NO_SUCH_CALL]: {
    en: "The server cannot do that. Reload the page.",
    vi: "Máy chủ không hỗ trợ thao tác này. Hãy tải lại trang.",
  },
  [Reason.TOKEN_MISSING]: { en: "Please sign in.", vi: "Vui lòng đăng nhập." },
  [Reason.TOKEN_EXPIRED]: {
    en: "Your session has expired. Please try again.",
    vi: "Phiên đăng nhập đã hết hạn. Vui lòng thử lại.",
  },
  [Reason.TOKEN_INVALID]: {
    en: "Your session has ended. Please sign in again.",
    vi: "Phiên đăng nhập đã kết thúc. Vui lòng đăng nhập lại.",
  },
  [Reason.WRONG_CREDENTIALS]: {
    en: "The name or the password is wrong.",
    vi: "Tên hoặc mật khẩu không đúng.",
  },
  [Reason.FORBIDDEN]: {
    en: "Your account may not do that.",
    vi: "Tài khoản của bạn không có quyền này.",
  },
  [Reason.SUSPENDED]: { en: "Your account is suspended.", vi: "Tài khoản của bạn đang bị khóa." },
  [Reason.NAME_TAKEN]: {
    en: "That name is taken, or looks too much like another player's or the staff's.",
    vi: "Tên này đã có người dùng, hoặc quá giống tên của người khác hay của nhân viên.",
  },
  [Reason.PLAYER_NOT_FOUND]: { en: "There is no such player.", vi: "Không tìm thấy người chơi." },
  [Reason.ALREADY_REGISTERED]: {
    en: "This account is registered already.",
    vi: "Tài khoản này đã được đăng ký.",
  },
  [Reason.NOT_REGISTERED]: {
    en: "This account has no password.",
    vi: "Tài khoản này không có mật khẩu.",
  },
  [Reason.ACCOUNT_IN_USE]: {
    en: "Leave every table and waiting list first, finish your tournaments, and wait for your chips to reach the wallet.",
    vi: "Hãy rời mọi bàn và danh sách chờ, chơi xong các giải, rồi đợi tẩy về đến ví trước đã.",
  },
  [Reason.NOT_ENOUGH_WIN]: {
    en: "Not enough WIN: your wallet holds {limit}.",
    vi: "Không đủ WIN: ví của bạn có {limit}.",
  },
  [Reason.AMOUNT_TOO_SMALL]: { en: "The least is {limit} WIN.", vi: "Tối thiểu là {limit} WIN." },
  [Reason.AMOUNT_TOO_LARGE]: { en: "The most is {limit} WIN.", vi: "Tối đa là {limit} WIN." },
  [Reason.REFILL_NOT_DUE]: {
    en: "The refill is only for those who are broke, in rooms with play money.",
    vi: "WIN hằng ngày chỉ dành cho người đã hết WIN, ở phòng chơi bằng tiền ảo.",
  },
  [Reason.WITHDRAWALS_HELD]: {
    en: "Withdrawals are on hold while payments are being checked.",
    vi: "Việc rút WIN tạm dừng trong lúc đối soát các khoản thanh toán.",
  },
  [Reason.PAYOUT_PENDING]: {
    en: "The chips from your last table are still on their way.",
    vi: "Tẩy từ bàn trước chưa về đến ví.",
  },
  [Reason.ROOM_NOT_FOUND]: { en: "There is no such room.", vi: "Không tìm thấy phòng." },
  [Reason.STAKE_OUTSIDE_ROOM]: {
    en: "This room's nearest stake is {limit}.",
    vi: "Tiền cược gần nhất của phòng này là {limit}.",
  },
  [Reason.TABLE_NOT_FOUND]: { en: "There is no such table.", vi: "Không tìm thấy bàn." },
  [Reason.TABLE_CLOSED]: { en: "This table has closed.", vi: "Bàn này đã đóng." },
  [Reason.INVITATION_REQUIRED]: {
    en: "This table is private. You need its invitation link.",
    vi: "Đây là bàn riêng. Bạn cần có liên kết mời.",
  },
  [Reason.TABLE_FULL]: { en: "The table is full.", vi: "Bàn đã đủ người." },
  [Reason.SEAT_TAKEN]: { en: "Somebody has taken that seat.", vi: "Ghế này đã có người." },
  [Reason.ALREADY_SEATED]: {
    en: "You have a seat at this table already.",
    vi: "Bạn đã có ghế ở bàn này.",
  },
  [Reason.NOT_SEATED]: { en: "You have no seat at this table.", vi: "Bạn không có ghế ở bàn này." },
  [Reason.BUY_IN_PENDING]: {
    en: "Your last buy-in is still on its way.",
    vi: "Lần mua tẩy trước vẫn đang được xử lý.",
  },
  [Reason.RETURNING_WITH_LESS]: {
    en: "You left a short while ago, so you must bring back at least {limit} WIN.",
    vi: "Bạn vừa rời bàn nên phải mang lại ít nhất {limit} WIN.",
  },
  [Reason.WAITING_LIST_FULL]: {
    en: "The waiting list is full, with {limit} players.",
    vi: "Danh sách chờ đã đủ {limit} người.",
  },
  [Reason.NO_TOP_UP_PROMPT]: {
    en: "The table is no longer asking you to top up.",
    vi: "Bàn không còn chờ bạn nạp WIN.",
  },
  [Reason.LEAVING]: { en: "You are leaving this table.", vi: "Bạn đang rời bàn này." },
  [Reason.TOO_MANY_TABLES]: {
    en: "You have {limit} tables open already.",
    vi: "Bạn đã mở {limit} bàn.",
  },
  [Reason.NOT_YOUR_TURN]: { en: "It is not your turn.", vi: "Chưa đến lượt bạn." },
  [Reason.STALE_TURN]: {
    en: "Too late: the hand has moved on.",
    vi: "Quá muộn: ván bài đã tiếp diễn.",
  },
  [Reason.ACTION_NOT_ALLOWED]: {
    en: "You cannot do that now.",
    vi: "Bạn không thể làm vậy lúc này.",
  },
  [Reason.NOT_IN_HAND]: { en: "You are not in this hand.", vi: "Bạn không ở trong ván này." },
  [Reason.RESUME]: { en: "Catching up with the table…", vi: "Đang cập nhật bàn…" },
  [Reason.CANNOT_RESUME]: { en: "Catching up with the table…", vi: "Đang cập nhật bàn…" },
  [Reason.TOO_MANY_WATCHES]: {
    en: "Too many tables or tabs are open; the most is {limit}.",
    vi: "Bạn mở quá nhiều bàn hoặc thẻ; tối đa là {limit}.",
  },
  [Reason.HAND_NOT_FOUND]: {
    en: "There is no such finished hand among yours. A hand that is still in play, or was voided, has no replay.",
    vi: "Không có ván đã kết thúc nào như vậy trong các ván của bạn. Ván đang chơi hoặc đã bị hủy thì không xem lại được.",
  },
  [Reason.RECORD_UNREADABLE]: {
    en: "The record of this hand cannot be read.",
    vi: "Không đọc được bản ghi của ván này.",
  },
  [Reason.NOT_FOUND]: { en: "That is no longer there.", vi: "Mục này không còn nữa." },
  [Reason.TOO_MANY]: {
    en: "There are {limit} already, which is the most.",
    vi: "Đã có {limit}, là mức tối đa.",
  },
  [Reason.WAY_IN_CLOSED]: {
    en: "This card room does not offer that way to sign in.",
    vi: "Phòng bài này không hỗ trợ cách đăng nhập đó.",
  },
  [Reason.SECOND_FACTOR_WRONG]: {
    en: "Enter the present code from your authenticator app. Each code works once.",
    vi: "Hãy nhập mã hiện tại từ ứng dụng xác thực. Mỗi mã chỉ dùng được một lần.",
  },
  [Reason.SECOND_FACTOR_NOT_SET_UP]: {
    en: "Set up a second factor first.",
    vi: "Hãy thiết lập xác thực hai bước trước.",
  },
  [Reason.OUTSIDE_SIGN_IN_FAILED]: {
    en: "Signing in with your site account failed. {message}",
    vi: "Không đăng nhập được bằng tài khoản của trang. {message}",
  },
  [Reason.RESET_CODE_WRONG]: {
    en: "That code is wrong, used or past its time.",
    vi: "Mã này sai, đã dùng hoặc đã hết hạn.",
  },
  [Reason.MUTED]: {
    en: "Staff have muted you. You can chat again {wait}.",
    vi: "Nhân viên đã cấm bạn nhắn tin. Bạn có thể nhắn lại {wait}.",
  },
  [Reason.DEPOSIT_LIMIT]: {
    en: "The limit on deposits leaves only {limit} WIN.",
    vi: "Giới hạn nạp chỉ còn {limit} WIN.",
  },
  [Reason.LOSS_LIMIT]: {
    en: "Your limit on losses leaves only {limit} WIN to bring to a table.",
    vi: "Giới hạn thua của bạn chỉ còn cho phép mang {limit} WIN vào bàn.",
  },
  [Reason.ON_A_BREAK]: {
    en: "You have chosen a break from play, and it has not ended.",
    vi: "Bạn đã chọn tạm ngừng chơi và thời gian đó chưa kết thúc.",
  },
  [Reason.ACCOUNT_ON_HOLD]: {
    en: "After a password reset, withdrawals and buy-ins wait for 24 hours.",
    vi: "Sau khi đặt lại mật khẩu, việc rút WIN và mua tẩy phải chờ 24 giờ.",
  },
  [Reason.MAINTENANCE]: {
    en: "Nobody can sit down during maintenance.",
    vi: "Không thể ngồi vào bàn trong lúc bảo trì.",
  },
  [Reason.SHARED_ADDRESS]: {
    en: "Somebody who shares your network address sits at this table. Choose another.",
    vi: "Có người dùng chung địa chỉ mạng với bạn đang ngồi ở bàn này. Hãy chọn bàn khác.",
  },
  [Reason.OPTION_NOT_ALLOWED]: {
    en: "That game or option is not played here.",
    vi: "Ở đây không có trò chơi hoặc tùy chọn đó.",
  },
  [Reason.BARRED]: {
    en: "The host has barred you from this table.",
    vi: "Chủ bàn đã cấm bạn vào bàn này.",
  },
  [Reason.NO_SPECTATORS]: {
    en: "The host lets only the players watch this table.",
    vi: "Chủ bàn chỉ cho người chơi xem bàn này.",
  },
  [Reason.TOURNAMENT_NOT_FOUND]: {
    en: "There is no such tournament.",
    vi: "Không tìm thấy giải đấu.",
  },
  [Reason.ENTRY_CLOSED]: {
    en: "This tournament takes no more entries.",
    vi: "Giải này đã hết ghi danh.",
  },
  [Reason.TOURNAMENT_FULL]: {
    en: "The tournament is full, with {limit} entries.",
    vi: "Giải đã đủ {limit} lượt tham gia.",
  },
  [Reason.ALREADY_ENTERED]: {
    en: "You are in this tournament already.",
    vi: "Bạn đã ghi danh giải này.",
  },
  [Reason.NOT_ENTERED]: {
    en: "You have no entry in this tournament.",
    vi: "Bạn chưa ghi danh giải này.",
  },
  [Reason.NO_MORE_ENTRIES]: {
    en: "You cannot enter this tournament again.",
    vi: "Bạn không thể vào lại giải này nữa.",
  },
  [Reason.TOURNAMENT_STARTED]: {
    en: "Too late: the tournament has started.",
    vi: "Quá muộn: giải đã bắt đầu.",
  },
  [Reason.TOURNAMENT_OVER]: { en: "The tournament has ended.", vi: "Giải đã kết thúc." },
  [Reason.GUARANTEE_NOT_COVERED]: {
    en: "The house has only {limit} WIN for guarantees.",
    vi: "Nhà điều hành chỉ còn {limit} WIN cho thưởng bảo đảm.",
  },
  [Reason.TOURNAMENT_TABLE]: {
    en: "That cannot be done at a tournament's table.",
    vi: "Không thể làm vậy ở bàn của giải đấu.",
  },
  [Reason.MOVED]: {
    en: "You have been moved to another table.",
    vi: "Bạn đã được chuyển sang bàn khác.",
  },
};

const NO_SUCH_CODE: Sentence = {
  en: "No table has that invitation. Check that the whole code or link is there.",
  vi: "Không có bàn nào ứng với lời mời này. Hãy kiểm tra xem mã hoặc liên kết đã đầy đủ chưa.",
};

const PRIVATE_TOURNAMENT: Sentence = {
  en: "This tournament is private. You need its whole invitation link.",
  vi: "Đây là giải riêng. Bạn cần có đầy đủ liên kết mời.",
};

const PASSWORD_RULE: Sentence = {
  en: "A password has 8 to 128 characters, and no control characters.",
  vi: "Mật khẩu phải có từ 8 đến 128 ký tự và không chứa ký tự điều khiển.",
};

const ID_RULE: Sentence = {
  en: "An id is 16 of the letters a to z and the digits 2 to 7.",
  vi: "Mã gồm 16 ký tự, là các chữ từ a đến z và các số từ 2 đến 7.",
};

const BY_FIELD: Record<string, Sentence> = {
  name: {
    en: "That name is empty, too long, or has characters that are not allowed.",
    vi: "Tên bị trống, quá dài hoặc có ký tự không được phép.",
  },
  password: PASSWORD_RULE,
  old_password: PASSWORD_RULE,
  new_password: PASSWORD_RULE,
  invitation_code: NO_SUCH_CODE,
  player_id: ID_RULE,
  table_id: ID_RULE,
  tournament_id: ID_RULE,
  buy_in: { en: "That buy-in is too small or too large.", vi: "Số WIN này quá nhỏ hoặc quá lớn." },
  max_entries: {
    en: "A tournament has 2 to 10,000 entries.",
    vi: "Một giải có từ 2 đến 10.000 lượt tham gia.",
  },
  min_entries: {
    en: "The least is from 2 to the most entries.",
    vi: "Số lượt tối thiểu phải từ 2 đến số lượt tối đa.",
  },
  starts_ms: {
    en: "The start must be in the coming year.",
    vi: "Giờ bắt đầu phải nằm trong vòng một năm tới.",
  },
  re_entries: {
    en: "At most 10, and only with late entry.",
    vi: "Tối đa 10 lần, và chỉ khi có ghi danh muộn.",
  },
  hand_id: {
    en: "A hand's id is its table's id, a dash and its number.",
    vi: "Mã ván gồm mã bàn, dấu gạch ngang và số thứ tự của ván.",
  },
  player_name: {
    en: "That is no name, or too many accounts have it. Search by the player's id.",
    vi: "Tên không hợp lệ, hoặc có quá nhiều tài khoản trùng tên. Hãy tìm theo mã người chơi.",
  },
  amount: { en: "An amount is a whole number of WIN.", vi: "Số WIN phải là số nguyên." },
  text: {
    en: "A message has 1 to 200 characters, and no invisible ones.",
    vi: "Tin nhắn có từ 1 đến 200 ký tự và không chứa ký tự ẩn.",
  },
};

const REFILL_TOO_SOON: Sentence = {
  en: "Your next refill is due {wait}.",
  vi: "Bạn có thể nhận WIN lần nữa {wait}.",
};

const WIN_LEFT: Sentence = {
  en: "The wallet still holds {limit} WIN. Withdraw it first.",
  vi: "Ví vẫn còn {limit} WIN. Hãy rút hết trước đã.",
};

const WRONG_PASSWORD: Sentence = {
  en: "That is not your current password.",
  vi: "Mật khẩu hiện tại không đúng.",
};

const WEAK_PASSWORD: Sentence = {
  en: "That password is too easy to guess for staff, or has a control character. Try four or more unrelated words.",
  vi: "Mật khẩu này quá dễ đoán đối với nhân viên, hoặc chứa ký tự điều khiển. Hãy thử bốn từ không liên quan trở lên.",
};

export function explain(failure: unknown): string {
  const { reason, field, limit, message } = asRefusal(failure).error;
  const sentence =
    (reason === Reason.INVALID_FIELD && field === "new_password" && !limit && WEAK_PASSWORD) ||
    (reason === Reason.INVALID_FIELD && BY_FIELD[field.replace(/^plan\./, "")]) ||
    (reason === Reason.INVITATION_REQUIRED &&
      route.value.page === "tournament" &&
      PRIVATE_TOURNAMENT) ||
    (reason === Reason.REFILL_NOT_DUE && limit && REFILL_TOO_SOON) ||
    (reason === Reason.ACCOUNT_IN_USE && limit && WIN_LEFT) ||
    (reason === Reason.WRONG_CREDENTIALS && field && WRONG_PASSWORD) ||
    (reason === Reason.TABLE_NOT_FOUND && field === "invitation_code" && NO_SUCH_CODE) ||
    BY_REASON[reason];
  // A newer server may have reasons that this client has never heard of.
  if (!sentence) return message;
  const said = sentence[language.value]
    .replace("{limit}", () => whole(limit ?? 0n))
    .replace("{wait}", () => fromNow(Number(limit ?? 1_000n)))
    .replace("{message}", () => message);
  // These sentences speak to players. Staff need the server's own, which is in English.
  if (!message || route.value.page !== "staff" || !isStaff(player.value)) return said;
  return language.value === "en" ? message : `${said} (${message})`;
}

function fromNow(waitMs: number): string {
  const format = new Intl.RelativeTimeFormat(language.value);
  const seconds = Math.ceil(waitMs / 1_000);
  if (seconds < 120) return format.format(seconds, "second");
  if (seconds < 7_200) return format.format(Math.ceil(seconds / 60), "minute");
  return format.format(Math.ceil(seconds / 3_600), "hour");
}
