import type { Verdict } from "@riverlog/client";

const en = {
  history: {
    yourHands: "Your hands",
    allHands: "All hands",
    audited: "You see every hole card, and each hand that you open is recorded.",
    none: "No finished hands yet.",
    noneFound: "No hand fits.",
    hand: "Hand",
    result: "Result",
    playerId: "Player id",
    tableId: "Table id",
    handId: "Hand id",
    search: "Search",
    replay: "Replay",
    export: "Export",
    exportTooLarge: "That is too much for one file. Narrow the search.",
    share: "Link to this hand",
    shareHint: "It opens for the hand's players, and for auditors.",
    steps: "Steps",
    step: "Step",
    first: "First step",
    previous: "Previous step",
    next: "Next step",
    last: "Last step",
    play: "Play",
    pause: "Pause",
  },
  proof: {
    verify: "Verify this deal",
    commitment: "Commitment",
    seed: "Your seed",
    cards: "Cards you saw",
    valid: "The deal is valid",
    validWhy:
      "The cards you saw come from the deck that was fixed beforehand, and your seed helped to shuffle it.",
    seedTooLate: "Your seed came too late",
    seedTooLateWhy:
      "The cards you saw come from the committed deck, but it was shuffled without your seed.",
    seenTooLate: "The cards match, without your seed",
    seenTooLateWhy:
      "This browser first saw the commitment after the deal, so it sent no seed. The deck did not change from then on.",
    seedFromElsewhere: "The cards match, with a seed from another device",
    seedFromElsewhereWhy:
      "A seed counted for your seat, but it is not this browser's. That is as it should be if you had the table open on another device: check the deal there. If you had not, tell the operator.",
    invalid: "The proof is invalid",
    noNotes: "This browser did not see that hand",
    noNotesWhy:
      "It has no commitment of its own to check against. Verify in the browser where the hand was played.",
    replaced: "The deck for this hand was replaced",
    replacedWhy:
      "After a fault the house threw away a deck that it had committed to, and committed to a new one. That should be rare: a house that does it often may be avoiding hands.",
    thrownAway: "Deck thrown away",
    faults: {
      swapped: "The table changed its commitment, and announced no recovery.",
      replacements: "The proof does not truly list the replacements of this hand's deck.",
      malformed: "The proof is malformed.",
      commitment: "The deck is not the one that was committed to.",
      seats: "The proof deals to other seats than the hand did.",
      opening: "A card is not the one that was committed to.",
      holeCards: "The hole cards you saw are not those that the deck gives.",
      board: "The board you saw is not the one that the deck gives.",
      changed: "The table changed the cards or the seats after it had shown them.",
    } satisfies Record<NonNullable<Verdict["fault"]>, string>,
  },
};

const vi: typeof en = {
  history: {
    yourHands: "Các ván của bạn",
    allHands: "Tất cả các ván",
    audited: "Bạn thấy mọi lá bài tẩy, và mỗi ván bạn mở đều được ghi lại.",
    none: "Chưa có ván nào kết thúc.",
    noneFound: "Không có ván nào phù hợp.",
    hand: "Ván",
    result: "Kết quả",
    playerId: "Mã người chơi",
    tableId: "Mã bàn",
    handId: "Mã ván",
    search: "Tìm",
    replay: "Xem lại",
    export: "Xuất",
    exportTooLarge: "Quá nhiều ván cho một tệp. Hãy thu hẹp tìm kiếm.",
    share: "Liên kết đến ván này",
    shareHint: "Chỉ người chơi trong ván và kiểm toán viên mở được.",
    steps: "Diễn biến",
    step: "Bước",
    first: "Bước đầu",
    previous: "Bước trước",
    next: "Bước sau",
    last: "Bước cuối",
    play: "Phát",
    pause: "Tạm dừng",
  },
  proof: {
    verify: "Kiểm chứng ván này",
    commitment: "Cam kết",
    seed: "Mã xáo của bạn",
    cards: "Các lá bạn đã thấy",
    valid: "Ván bài hợp lệ",
    validWhy:
      "Các lá bạn đã thấy thuộc bộ bài được chốt từ trước, và mã xáo của bạn đã góp phần xáo bài.",
    seedTooLate: "Mã xáo của bạn đến quá muộn",
    seedTooLateWhy:
      "Các lá bạn đã thấy thuộc bộ bài đã cam kết, nhưng bài được xáo mà không có mã của bạn.",
    seenTooLate: "Bài khớp, nhưng không có mã xáo của bạn",
    seenTooLateWhy:
      "Trình duyệt này chỉ thấy cam kết sau khi chia bài nên không gửi mã xáo. Từ lúc đó bộ bài không thay đổi.",
    seedFromElsewhere: "Các lá bài khớp, với mã xáo từ thiết bị khác",
    seedFromElsewhereWhy:
      "Ghế của bạn có một mã xáo được tính, nhưng không phải của trình duyệt này. Điều đó là bình thường nếu bạn mở bàn trên thiết bị khác: hãy kiểm tra ván bài ở đó. Nếu không, hãy báo cho nhà vận hành.",
    invalid: "Bằng chứng không hợp lệ",
    noNotes: "Trình duyệt này không chứng kiến ván đó",
    noNotesWhy:
      "Trình duyệt không giữ cam kết nào để đối chiếu. Hãy kiểm chứng trên trình duyệt đã chơi ván này.",
    replaced: "Bộ bài của ván này đã được thay",
    replacedWhy:
      "Sau một sự cố, nhà điều hành đã bỏ bộ bài đã cam kết và cam kết một bộ mới. Việc này phải hiếm khi xảy ra: nếu lặp lại thường xuyên, có thể nhà điều hành đang né những ván bất lợi.",
    thrownAway: "Bộ bài đã bỏ",
    faults: {
      swapped: "Bàn đã đổi cam kết mà không thông báo khôi phục sau sự cố.",
      replacements: "Bằng chứng không liệt kê đúng các lần thay bộ bài của ván này.",
      malformed: "Bằng chứng sai định dạng.",
      commitment: "Bộ bài không phải bộ đã cam kết.",
      seats: "Bằng chứng chia bài cho những ghế khác với ván đã chơi.",
      opening: "Có lá bài không đúng với lá đã cam kết.",
      holeCards: "Bài tẩy bạn đã thấy không khớp với bộ bài.",
      board: "Bài chung bạn đã thấy không khớp với bộ bài.",
      changed: "Bàn đã đổi lá bài hoặc ghế sau khi hiển thị.",
    },
  },
};

export const history = { en, vi };
