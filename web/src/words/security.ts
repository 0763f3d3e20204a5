const en = {
  security: {
    outside: "Sign in with your site account",
    outsideHint: "Keep this wallet by signing in with your site account.",
    returning: "Signing you in…",
    staffSignIn: "Staff",
    siteAccount: "Site account",
    code: "Code from your authenticator app",
    haveResetCode: "I have a code for a new password",
    resetCode: "One-time code",
    resetHint: "The room's staff give you this code. Your other devices will be signed out.",
    setPassword: "Set the password",
    passwordSet: (name: string) => `The password is set. Sign in as ${name}.`,
    sessions: "Devices",
    signedIn: "Signed in",
    lastUsed: "Last used",
    thisDevice: "This device",
    end: "Sign out",
    secondFactor: "Second factor",
    factorNeeded:
      "This room plays for real money, so staff sign in with a code from an authenticator app. Set that up to go on.",
    begin: "Make a secret",
    secret: "Type this secret into your authenticator app",
    openApp: "Or open it in the app on this device",
    confirm: "Confirm",
    factorSet: "From now on, signing in takes a code.",
  },
};

const vi: typeof en = {
  security: {
    outside: "Đăng nhập bằng tài khoản của trang",
    outsideHint: "Giữ ví này bằng cách đăng nhập bằng tài khoản của trang.",
    returning: "Đang đăng nhập…",
    staffSignIn: "Nhân viên",
    siteAccount: "Tài khoản trang",
    code: "Mã từ ứng dụng xác thực",
    haveResetCode: "Tôi có mã để đặt mật khẩu mới",
    resetCode: "Mã dùng một lần",
    resetHint: "Nhân viên phòng bài cấp mã này cho bạn. Các thiết bị khác của bạn sẽ bị đăng xuất.",
    setPassword: "Đặt mật khẩu",
    passwordSet: (name) => `Đã đặt mật khẩu. Hãy đăng nhập với tên ${name}.`,
    sessions: "Thiết bị",
    signedIn: "Đăng nhập lúc",
    lastUsed: "Dùng lần cuối",
    thisDevice: "Thiết bị này",
    end: "Đăng xuất",
    secondFactor: "Xác thực hai bước",
    factorNeeded:
      "Phòng này chơi bằng tiền thật nên nhân viên phải đăng nhập kèm mã từ ứng dụng xác thực. Hãy thiết lập để tiếp tục.",
    begin: "Tạo khóa bí mật",
    secret: "Nhập khóa bí mật này vào ứng dụng xác thực",
    openApp: "Hoặc mở bằng ứng dụng trên thiết bị này",
    confirm: "Xác nhận",
    factorSet: "Từ nay, bạn cần nhập mã khi đăng nhập.",
  },
};

export const security = { en, vi };
