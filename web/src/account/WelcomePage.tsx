import type { GetWaysInResponse } from "@riverlog/client/v1/account_pb";
import { useState } from "preact/hooks";
import { client, lapse } from "../client";
import { Fan } from "../felt/Fan";
import { Problem, TaskButton } from "../ui/Form";
import { useGuard } from "../ui/guard";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { useAnswer } from "../ui/loading";
import { Tabs } from "../ui/Tabs";
import { words } from "../words/language";
import { PasswordForm, ResetPasswordForm } from "./forms";
import { GuestEntry } from "./GuestEntry";
import { keptGuests, stayOut } from "./guests";
import { farewell } from "./leaving";
import { beginOutsideSignIn, returning } from "./outside";

type Way = "outside" | "guest" | "signIn" | "register";

/** Shown in place of any page until somebody signs in, so a link still leads where it pointed. */
export function WelcomePage() {
  const { account, security, shell } = words();
  const open = useAnswer(() => client.waysIn());
  const news = farewell.value ?? (lapse.value && "lapsed");
  // A double tap on "Sign out" must not sign back in.
  const guard = useGuard(keptGuests.value.map(({ id }) => id).join());
  return (
    <main class="welcome">
      <div class="welcome-title">
        <Fan />
        <h1>Riverlog</h1>
        <p class="tagline">{account.tagline}</p>
        <p class="pitch">{account.pitch}</p>
        <LanguageSwitch />
      </div>
      <section class="panel" {...guard.props}>
        {returning.value === "pending" ? (
          <p class="looking hint">{security.returning}</p>
        ) : open.answer ? (
          <WaysIn open={open.answer} />
        ) : open.refusal ? (
          <div class="form">
            <Problem failure={open.refusal} />
            <button type="button" onClick={open.retry}>
              {shell.tryAgain}
            </button>
          </div>
        ) : (
          <p class="looking hint">{shell.loading}</p>
        )}
        {news && (
          <p class="caution" role="status">
            {account[news]}
          </p>
        )}
      </section>
    </main>
  );
}

function WaysIn({ open }: { open: GetWaysInResponse }) {
  const { account, security } = words();
  const all: [Way, string, boolean][] = [
    ["outside", security.siteAccount, open.outside],
    // A guest from before the room closed that way still has a wallet.
    ["guest", account.guest, open.guest || keptGuests.value.length > 0],
    ["signIn", open.password ? account.signIn : security.staffSignIn, true],
    ["register", account.register, open.password],
  ];
  const options = all.flatMap(([way, label, isOpen]) =>
    isOpen ? [[way, label] as [Way, string]] : [],
  );
  const [chosen, choose] = useState<Way>();
  const [isResetting, setResetting] = useState(false);
  const way = chosen ?? options[0]?.[0] ?? "signIn";
  function turnTo(next: Way) {
    stayOut();
    choose(next);
    setResetting(false);
  }
  return (
    <>
      <Tabs options={options} chosen={way} onChoose={turnTo} />
      {way === "outside" && (
        <div class="form">
          {returning.value && <Problem failure={returning.value} />}
          <TaskButton class="primary" task={beginOutsideSignIn}>
            {security.outside}
          </TaskButton>
        </div>
      )}
      {way === "guest" && <GuestEntry />}
      {way === "register" && keptGuests.value.length > 0 && (
        <p class="hint">{account.registerApart}</p>
      )}
      {way === "register" && <PasswordForm purpose="register" />}
      {way === "signIn" && isResetting && <ResetPasswordForm onDone={() => setResetting(false)} />}
      {way === "signIn" && !isResetting && (
        <div class="form">
          <PasswordForm purpose="signIn" />
          <button type="button" class="quiet" onClick={() => setResetting(true)}>
            {security.haveResetCode}
          </button>
        </div>
      )}
    </>
  );
}
