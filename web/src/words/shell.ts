const en = {
  shell: {
    lobby: "Lobby",
    hands: "Hands",
    wallet: "Wallet",
    pages: "Pages",
    yourTables: "Your tables",
    offline: "You are offline. Reconnecting…",
    loading: "Loading…",
    tryAgain: "Try again",
    more: "Show more",
    previousPage: "Previous",
    nextPage: "Next",
    close: "Close",
    copy: "Copy",
    copied: "Copied",
    link: "Link",
    yourTurn: "Your turn",
    toLobby: "Back to the lobby",
    seconds: (count: string) => `${count} s`,
    between: (min: string, max: string) => `From ${min} to ${max}`,
  },
};

const vi: typeof en = {
  shell: {
    lobby: "Sảnh chờ",
    hands: "Ván bài",
    wallet: "Ví",
    pages: "Các trang",
    yourTables: "Bàn của bạn",
    offline: "Mất kết nối. Đang kết nối lại…",
    loading: "Đang tải…",
    tryAgain: "Thử lại",
    more: "Xem thêm",
    previousPage: "Trang trước",
    nextPage: "Trang sau",
    close: "Đóng",
    copy: "Sao chép",
    copied: "Đã sao chép",
    link: "Liên kết",
    yourTurn: "Đến lượt bạn",
    toLobby: "Về sảnh chờ",
    seconds: (count) => `${count} giây`,
    between: (min, max) => `Từ ${min} đến ${max}`,
  },
};

export const shell = { en, vi };
